from camop.cli import main

main()
