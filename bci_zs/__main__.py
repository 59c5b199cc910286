"""`python -m bci_zs` is the `bci-zs` command."""

from bci_zs.cli.app import main

if __name__ == "__main__":
    main()
