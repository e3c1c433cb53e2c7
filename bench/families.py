"""Finds clone families with datasketch. Reads one JSON string per line; prints elapsed seconds, then the pairs."""
import json
import re
import sys
import time

from datasketch import MinHash, MinHashLSH

texts = [json.loads(line) for line in open(sys.argv[1], encoding="utf-8")]


def extract_shingles(text):
    tokens = re.findall(r"\w+", text.lower())
    return {" ".join(tokens[i : i + 5]).encode() for i in range(len(tokens) - 4)}


start = time.perf_counter()
lsh = MinHashLSH(threshold=0.75, num_perm=128)
blank, pairs = MinHash(num_perm=128), []
for i, text in enumerate(texts):
    if found := extract_shingles(text):
        signature = blank.copy()
        signature.update_batch(found)
        pairs.extend((j, i) for j in lsh.query(signature))
        lsh.insert(i, signature, check_duplication=False)
print(time.perf_counter() - start)
for pair in pairs:
    print(*pair)
