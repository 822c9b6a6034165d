from facesieve.cli.main import main

main()
