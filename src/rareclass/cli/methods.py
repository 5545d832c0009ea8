"""`rareclass methods`."""


def methods() -> None:
    """List the methods that compare can run."""
    from rareclass.evaluation.catalogue import CLASSIFIERS, DEFAULT_METHODS, SAMPLERS

    width = max(map(len, CLASSIFIERS | SAMPLERS))
    for heading, entries in [("Classifiers", CLASSIFIERS), ("Samplers", SAMPLERS)]:
        print(heading)
        for name, entry in entries.items():
            print(f"  {name:{width}}  {entry.summary}")
        print()
    print("A method is a classifier or sampler+classifier, such as smote+forest.")
    print(f"Compared by default: {','.join(DEFAULT_METHODS)}")
