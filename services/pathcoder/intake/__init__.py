"""`pathcoder listen`: takes a live HL7 v2 feed, codes it, and passes on what a registry collects."""
