"""Write jobspecs/sample/almanac.pdf. The tests build their own PDFs with the same few functions."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

FONTS = {"Roman": "Times-Roman", "Bold": "Helvetica-Bold", "Mono": "Courier"}
LETTER = (612, 792)

TIDES = [
    "The sea comes up the harbour steps twice a day, about fifty minutes later than it did the day "
    "before. Near the new moon and the full moon it climbs highest, and the boats in the inner "
    "basin float for an extra hour.",
    "Visitors often walk out to the lighthouse at low water. The path is safe for three hours, and "
    "the keeper rings her bell when it is time to turn back.",
]
SEASONS = {
    "Spring": "The terns return in the second week of April and settle on the northern beach. "
    "Fishermen paint their boats on the quay, and the whole village smells of tar. Plant potatoes "
    "when the blackthorn flowers, but keep some straw at hand for the last frost.",
    "Summer": "Fog rises from the cold water on warm mornings and burns away before noon. The "
    "mackerel come so close to the shore that children catch them from the rocks. Water the young "
    "trees in the evening, and mend the roof while the weather holds.",
    "Autumn": "The apples on the hill ripen in late September. Pick them on a dry day and store "
    "them in the loft, where no two should touch. The first gale usually arrives with the October "
    "moon, so haul the small boats above the line of seaweed.",
    "Winter": "The ferry sails only on Tuesdays, and then only if the captain likes the sky. Snow "
    "seldom lies for more than a day. This is the season for repairing nets, writing letters and "
    "reading the books that the summer visitors left behind.",
}
SIGNS = [
    "A ring around the moon brings rain within a day.",
    "Gulls stay in the fields when a storm is near.",
    "If you can count the houses on the mainland, take a coat.",
]


def text(x: float, y: float, words: str, size: float = 12, font: str = "Roman") -> str:
    """Drawing commands for one line, whose baseline starts at (x, y) points from bottom left."""
    return f"BT /{font} {size} Tf {x} {y} Td <{words.encode('cp1252').hex()}> Tj ET\n"


def paragraph(x: float, y: float, words: str, characters: int = 92) -> str:
    lines = textwrap.wrap(words, characters)
    return "".join(text(x, y - 16 * row, line) for row, line in enumerate(lines))


def build_pdf(
    pages: Sequence[str],
    size: tuple[float, float] = LETTER,
    *,
    catalog: str = "",
    page: str = "",
    trailer: str = "",
    objects: Sequence[str] = (),
) -> bytes:
    """A PDF from each page's drawing commands. `objects` are numbered from 3."""
    fonts = "".join(
        f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{font}/Encoding/WinAnsiEncoding>>"
        for name, font in FONTS.items()
    )
    first = 3 + len(objects)
    kids = " ".join(f"{first + 2 * index} 0 R" for index in range(len(pages)))
    bodies = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 {size[0]} {size[1]}]"
        f"/Resources<</Font<<{fonts}>>>>>>",
        *objects,
    ]
    for commands in pages:
        bodies.append(f"<</Type/Page/Parent 2 0 R/Contents {len(bodies) + 2} 0 R{page}>>")
        bodies.append(f"<</Length {len(commands)}>>\nstream\n{commands}\nendstream")
    file = bytearray(b"%PDF-1.4\n")
    index = [f"xref\n0 {len(bodies) + 1}\n0000000000 65535 f \n"]
    for number, body in enumerate(bodies, 1):
        index.append(f"{len(file):010} 00000 n \n")
        file += f"{number} 0 obj\n{body}\nendobj\n".encode("ascii")
    index.append(f"trailer\n<</Size {len(bodies) + 1}/Root 1 0 R{trailer}>>\n")
    return bytes(file) + f"{''.join(index)}startxref\n{len(file)}\n%%EOF\n".encode("ascii")


def seascape() -> str:
    waves = "".join(
        f"{colour} rg 72 400 m "
        + " ".join(f"{x} {level + 7 * math.sin(x / 17 + level):.1f} l" for x in range(72, 541, 4))
        + " 540 400 l f\n"
        for level, colour in [(480, ".45 .70 .82"), (455, ".24 .53 .71"), (428, ".12 .35 .56")]
    )
    return (
        "q .99 .94 .84 rg 72 400 468 250 re f\n"
        "1 .84 .42 rg 420 600 m 72 650 l 72 565 l f\n"
        "1 g 398 490 m 442 490 l 432 590 l 408 590 l f\n"
        ".80 .22 .18 rg 400 510 m 440 510 l 438 530 l 402 530 l f "
        "404 550 m 436 550 l 434 570 l 406 570 l f 404 610 m 436 610 l 420 628 l f\n"
        "1 .72 .15 rg 410 590 20 20 re f\n"
        f".27 .30 .33 rg 340 450 m 385 496 l 455 496 l 510 450 l f\n{waves}Q\n"
    )


def almanac() -> bytes:
    cover = text(72, 690, "The Island Almanac", 32, "Bold") + seascape()
    cover += text(72, 355, "Tides", 18, "Bold")
    cover += paragraph(72, 328, TIDES[0]) + paragraph(72, 268, TIDES[1])
    year = text(72, 700, "The year", 18, "Bold")
    for index, (season, advice) in enumerate(SEASONS.items()):
        x, y = 72 + 244 * (index // 2), 660 - 160 * (index % 2)
        year += text(x, y, season, 14, "Bold") + paragraph(x, y - 22, advice, 44)
    weather = text(72, 700, "Weather signs", 18, "Bold")
    weather += text(72, 672, "The old people of the island trust three signs.")
    weather += "".join(text(84, 646 - 18 * row, f"• {sign}") for row, sign in enumerate(SIGNS))
    return build_pdf(
        [cover, year, weather], objects=["<</Title(The Island Almanac)>>"], trailer="/Info 3 0 R"
    )


if __name__ == "__main__":
    (Path(__file__).parent.parent / "jobspecs/sample/almanac.pdf").write_bytes(almanac())
