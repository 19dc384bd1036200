#!/usr/bin/env python3
"""print_check.py PAGE.html PAGE.pdf: names what a reader of the printed report would find wrong."""
import html
import re
import subprocess
import sys


def words(markup: str) -> list[str]:
    return html.unescape(re.sub(r"<title>.*?</title>|<[^>]*>", " ", markup)).split()


def faults(page: str, sheets: list[str]) -> list[str]:
    found = []
    packed = ["".join(sheet.split()) for sheet in sheets]
    for chart in re.findall(r"<figure[^>]*>(<svg.*?</svg>)", page, re.S):
        if not any(all(word in sheet for word in words(chart)) for sheet in packed):
            found.append("a chart is cut across sheets: " + " ".join(words(chart)[:12]))
    # A line may break after a hyphen, and nowhere else within a word.
    whole = [set(re.split(r"[^A-Za-z]+", sheet)) for sheet in sheets]
    for head, body in re.findall(r"<thead>(.*?)<tbody>(.*?)</table>", page, re.S):
        for row in body.split("<tr>")[1:]:
            parts = {part for word in words(head + row) for part in re.split(r"[^A-Za-z]+", word)}
            if not any(parts <= sheet for sheet in whole):
                found.append("a row lacks its headings, is cut off or has a broken word: " + " ".join(words(row)[:8]))
    if any("Saveas" in sheet or "rateatmostany" in sheet for sheet in packed):
        found.append("a menu or a link is printed")
    return found


with open(sys.argv[1], encoding="utf-8") as file:
    printed = subprocess.check_output(["pdftotext", "-layout", sys.argv[2], "-"], text=True)
    sys.exit("\n".join(faults(file.read(), printed.split("\f"))[:10]) or None)
