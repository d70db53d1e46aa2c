from isoseg.cli import main

main()
