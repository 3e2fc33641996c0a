import asyncio

from lsprotocol import types

from tests.editor.client import connected

# An emoji is two UTF-16 units. U+2028 and a form feed end a line for Python, but not for editors.
LINES = [
    "// é \u2028 \f 😀",
    '/* 😀😀 */ input mood: ["😀", "é"]',
    'rules from "règles.scl"',
    'rules { rel glad() = mood("😀"), known(), mood(_) }',
    "/* 😀 */ output glad",
]


def place(line, word, last=False):
    column = LINES[line].rindex(word) if last else LINES[line].index(word)
    return line, len(LINES[line][:column].encode("utf-16-le")) // 2


def covering(line, character, width):
    return types.Range(types.Position(line, character), types.Position(line, character + width))


async def edit(folder):
    uri, text, rules = (folder / "my spéc.hx").as_uri(), "\r\n".join(LINES), folder / "règles.scl"
    rules.write_text("/* 😀 */ rel known()", encoding="utf-8")
    async with connected() as editor:
        assert not await editor.write(uri, text)

        use = place(3, "mood", last=True)
        assert "mood(String)" in (await editor.hover(uri, *use)).contents.value
        assert await editor.hover(uri, *place(3, "😀")) is None
        declared = types.Location(uri, covering(*place(1, "mood"), 4))
        assert await editor.definition(uri, *use) == declared
        elsewhere = types.Location(rules.resolve().as_uri(), covering(0, 13, 5))
        assert await editor.definition(uri, *place(3, "known")) == elsewhere
        assert set(await editor.completions(uri, *place(4, "glad"))) == {"glad", "known", "mood"}

        found = await editor.write(uri, text.replace("mood(_)", "mod(_)") + "\r\ntrain { x = 1 }")
        assert [mistake.range for mistake in found] == [covering(*use, 3), covering(5, 8, 1)]
        assert "did you mean `mood`?" in found[0].message

        rules.write_text("rel known(", encoding="utf-8")
        (found,) = await editor.write(uri, text)
        assert found.range == covering(*place(2, "règles"), 10)
        assert found.related_information[0].location.uri == elsewhere.uri

        await editor.write(uri, "input  x:0..9 // 😀")
        options = types.FormattingOptions(2, True)
        (change,) = await editor.text_document_formatting_async(
            types.DocumentFormattingParams(types.TextDocumentIdentifier(uri), options)
        )
        assert (change.range, change.new_text) == (covering(0, 0, 19), "input x: 0..9  // 😀\n")


def test_a_real_client_gets_utf16_positions(tmp_path):
    asyncio.run(edit(tmp_path))


async def burst(uri):
    rules = "".join(f"rel r{n}(x + 1) = r{n}(x), x < 9\n" for n in range(1600))
    async with connected() as editor:
        for number in range(4):
            editor.send(uri, f"rel last{number}(1)\n{rules}")
        assert "last3(i32)" in (await editor.hover(uri, 0, 6)).contents.value


def test_a_long_file_answers_from_the_last_of_a_burst_of_edits(tmp_path):
    asyncio.run(burst((tmp_path / "long.scl").as_uri()))
