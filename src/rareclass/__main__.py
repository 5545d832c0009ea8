"""`python -m rareclass`."""

from rareclass.cli import main

if __name__ == "__main__":
    main()
