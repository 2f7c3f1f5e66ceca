from probing.cli import start

start()
