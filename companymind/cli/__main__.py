from companymind.cli import main

main(prog_name="companymind")
