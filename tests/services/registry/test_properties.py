import datetime
import random
import re
import subprocess
import sys
from dataclasses import replace

from pathcoder.registry import Tumor, compare, reportability, same_primary_in_one_report
from pathcoder.registry.tables import FOLDER

SITES = [
    "C02.1 C02.4 C02.9 C01.9 C09.9 C32.0 C32.9", "C18.1 C18.7 C18.8 C18.9 C19.9", "C34.1 C34.3 C34.9 C80.9", "C64.9",
    "C44.5 C44.6 C44.9 C80.9", "C50.4 C50.8 C50.9", "C56.9 C57.0 C54.1 C55.9", "C61.9 C62.9 C73.9", "C42.1 C77.0 C77.9",
    "C65.9 C66.9 C67.2 C67.9", "C70.0 C71.1 C71.9 C72.4",
]  # fmt: skip
# The lines of the tables give sets of codes that have to do with each other.
RELATED = [
    codes
    for name in ("histologies", "primaries", "one_report", "reportability")
    for line in (FOLDER / f"{name}.toml").read_text().splitlines()
    if (codes := re.findall(r"\b[89]\d{3}\b", line))
]


def pairs(count):
    rng = random.Random(17)
    for _ in range(count):
        sites, codes = rng.choice(SITES).split(), rng.choice(RELATED)
        start = datetime.date(rng.randint(2018, 2026), rng.randint(1, 12), rng.randint(1, 28))
        yield [
            Tumor(
                rng.choice(sites),
                f"{rng.choice(codes)}/{rng.choice('3333322106')}",
                rng.choice(["left", "right"]),
                str(start + datetime.timedelta(rng.choice([0, 15, 55, 70, 360, 380, 1100, 1830]))),
            )
            for _ in range(2)
        ]


def blurred(tumor, rng):
    side = rng.choice([tumor.laterality, None])
    return replace(tumor, laterality=side, date=tumor.date[: rng.choice([4, 7, 10])])


def test_the_order_of_two_tumors_changes_nothing():
    rng = random.Random(1)
    for pair in pairs(3000):
        one, other = (
            replace(blurred(each, rng), **rng.choice([{}, {"date": None}, {"laterality": "bilateral"}]))
            for each in pair
        )
        assert compare(one, other) == compare(other, one)
        assert same_primary_in_one_report(one, other) == same_primary_in_one_report(other, one)


def test_a_decision_on_less_detail_is_never_reversed_by_more():
    rng = random.Random(2)
    decided = 0
    for one, other in pairs(4000):
        rough = compare(blurred(one, rng), blurred(other, rng)).answer
        if rough != "unsure":
            decided += 1
            assert compare(one, other).answer in (rough, "unsure"), (one, other)
    assert decided > 1000


def test_a_tumor_is_never_two_primaries_with_itself():
    for one, _ in pairs(1500):
        assert compare(one, one).answer != "multiple"
        assert same_primary_in_one_report(one, replace(one, laterality=None)).answer == "single"


def test_the_code_of_a_year_is_stable_in_that_year():
    for one, _ in pairs(2000):
        first = reportability(one)
        assert reportability(replace(one, histology=first.histology))[:2] == first[:2]


def test_the_rules_need_no_library():
    program = (
        "import sys; from pathcoder.registry import *; t = Tumor('C34.1', '8070/3'); compare(t, t); schema_id(t);"
        "assert not {'numpy', 'onnxruntime', 'grpc', 'google.protobuf'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
