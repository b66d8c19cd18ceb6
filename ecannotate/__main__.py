from ecannotate.cli.main import run

run()
