from rehear.cli.main import main

main(prog_name="rehear")
