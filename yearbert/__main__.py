from yearbert.cli import main

main()
