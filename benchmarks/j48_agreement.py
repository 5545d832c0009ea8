"""Compare C4.5 with Weka's J48: `python -m benchmarks.j48_agreement DATA`.

Needs a JDK and Weka (on Debian: `apt install default-jdk-headless weka`).
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from rareclass.classifiers.c45 import C45Classifier

WEKA = Path("/usr/share/java/weka.jar")
GROUPS = ("small", "mixed", "multiclass")

# Each file's first rows train, and those with no label are predicted.
PROGRAM = """
import java.io.FileReader;
import weka.classifiers.trees.J48;
import weka.core.Instances;

public class Run {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            Instances rows = new Instances(new FileReader(file));
            rows.setClassIndex(rows.numAttributes() - 1);
            J48 tree = new J48();
            tree.buildClassifier(rows);
            int empty = tree.toString().split(" \\\\(0\\\\.0\\\\)", -1).length - 1;
            StringBuilder line = new StringBuilder().append((int) tree.measureNumLeaves() - empty);
            for (int i = 0; i < rows.numInstances(); i++)
                if (rows.instance(i).classIsMissing())
                    line.append(" ").append((int) tree.classifyInstance(rows.instance(i)));
            System.out.println(line);
        }
    }
}
"""

Split = tuple[pd.DataFrame, pd.DataFrame, np.ndarray]


def weka_is_installed() -> bool:
    return WEKA.exists() and bool(shutil.which("javac"))


def as_arff(train: pd.DataFrame, test: pd.DataFrame, labels: np.ndarray) -> str:
    table = pd.concat([train, test], ignore_index=True)
    table["class"] = pd.Series(labels).astype("category")
    header = ["@relation table"]
    for position, name in enumerate(table):
        kind = "numeric"
        if not pd.api.types.is_numeric_dtype(table[name]) or table[name].dtype == bool:
            codes, levels = pd.factorize(table[name], sort=True)
            table[name] = pd.Series(codes, dtype="Int64").where(codes >= 0)
            kind = "{" + ",".join(map(str, range(max(1, len(levels))))) + "}"
        header.append(f"@attribute a{position} {kind}")
    return "\n".join([*header, "@data", table.to_csv(header=False, index=False, na_rep="?")])


def j48(splits: list[Split]) -> list[tuple[int, np.ndarray]]:
    """For each split, J48's number of non-empty leaves and its predictions, from one JVM."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "Run.java")
        program.write_text(PROGRAM)
        files = [Path(folder, f"{i}.arff") for i in range(len(splits))]
        for file, split in zip(files, splits, strict=True):
            file.write_text(as_arff(*split))
        output = subprocess.check_output(["java", "-Xss64m", "-cp", WEKA, program, *files])
    lines = [np.array(line.split(), dtype=int) for line in output.decode().splitlines()]
    return [
        (int(line[0]), np.unique(labels)[line[1:]])
        for line, (_, _, labels) in zip(lines, splits, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    folder = parser.parse_args().data
    paths = [path for group in GROUPS for path in sorted(folder.glob(f"{group}/*.csv.gz"))]
    if not paths or not weka_is_installed():
        parser.error(f"this needs javac, {WEKA}, and data sets in the folders {', '.join(GROUPS)}")
    splits = []
    for table in map(pd.read_csv, paths):
        labels = table.pop("class").to_numpy()
        splits.append(train_test_split(table, labels, test_size=1 / 3, random_state=0)[:3])
    print("| Data set | Agreement | Leaves | J48's leaves |\n|---|---|---|---|")
    results = []
    for path, (train, test, labels), (leaves, theirs) in zip(
        paths, splits, j48(splits), strict=True
    ):
        ours = C45Classifier(calibrate=False).fit(train, labels)
        same = np.mean(ours.predict(test) == theirs)
        results.append((same, ours.n_leaves_, leaves))
        name = f"{path.parent.name}/{path.name.removesuffix('.csv.gz')}"
        print(f"| {name} | {same:.2%} | {ours.n_leaves_} | {leaves} |")
    same, leaves, their_leaves = np.array(results).T
    print(
        f"\n{len(paths)} sets. Agreement: mean {same.mean():.2%}, lowest {same.min():.2%}. "
        f"Leaf counts: equal on {np.sum(leaves == their_leaves)}, "
        f"at most {np.abs(leaves / their_leaves - 1).max():.1%} apart."
    )


if __name__ == "__main__":
    main()
