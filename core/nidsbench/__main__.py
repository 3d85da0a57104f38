from nidsbench.cli import main

main()
