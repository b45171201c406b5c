from pathcoder.cli import main

main(prog_name="pathcoder")
