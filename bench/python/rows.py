"""A mapper that reads CSV by the names in its header."""

import csv
import sys

for row in csv.DictReader(sys.stdin):
    print(f"{row['user']}\t{row['count']}")
