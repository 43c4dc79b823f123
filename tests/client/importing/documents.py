"""Small PDF and Word files, written by hand so that each test says what is in its file."""

from tests.client.importing.samples import zipped


def pdf(*pages, info="", locked=False):
    """Each page is a list of (font size, line)."""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< {info} >>",
    ]
    for number, lines in enumerate(pages):
        drawn = "".join(f"/F {size} Tf 0 -{size + 3} Td ({line}) Tj " for size, line in lines)
        stream = f"BT 50 800 Td {drawn}ET"
        resources = "/MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {6 + 2 * number} 0 R >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    text, offsets = "%PDF-1.4\n", []
    for number, body in enumerate(objects, 1):
        offsets.append(f"{len(text):010} 00000 n \n")
        text += f"{number} 0 obj\n{body}\nendobj\n"
    lock = f"/ID [<01><01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"
    trailer = f"<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R {lock if locked else ''} >>"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{''.join(offsets)}"
    return f"{text}{table}trailer\n{trailer}\nstartxref\n{len(text)}\n%%EOF\n".encode()


def paragraph(text, style="", new_page=False):
    styled = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{styled}<w:r>{'<w:lastRenderedPageBreak/>' * new_page}<w:t>{text}</w:t></w:r></w:p>"


def word(*body, created="2026-01-05T09:00:00Z"):
    main = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return zipped(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
            "word/document.xml": f'<w:document xmlns:w="{main}"><w:body>{"".join(body)}</w:body></w:document>',
            "docProps/core.xml": f"<core><creator>Ada</creator><created>{created}</created></core>",
        }
    )
