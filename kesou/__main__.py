from kesou.cli import main

main()
