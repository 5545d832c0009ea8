"""`rareclass methods`."""


def methods() -> None:
    """List the methods that compare can run."""
    from rareclass.evaluation.catalogue import CLASSIFIER_FAMILIES, SAMPLER_FAMILIES
    from rareclass.evaluation.protocols import DEFAULT, PROTOCOLS

    families = CLASSIFIER_FAMILIES | SAMPLER_FAMILIES
    width = max(len(name) for family in families.values() for name in family)
    for heading, family in families.items():
        print(heading)
        for name, entry in family.items():
            classes = [alias for alias in entry.aliases if not alias.islower()]
            kinds = ", ".join([entry.class_name, *classes])
            print(f"  {name:{width}}  {entry.summary} ({kinds})")
        print()
    print("A method is a classifier or sampler+classifier, such as smote+forest.")
    print(f"Compared by default: {','.join(DEFAULT.methods)}")
    for name, protocol in PROTOCOLS.items():
        print(f"With --protocol {name}: {','.join(protocol.methods)}")
