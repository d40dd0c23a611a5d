"""`regraft lsp`, driven by a real client."""

from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.uris import to_fs_path
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

from tests.support import REGRAFT, regraft

pytestmark = pytest.mark.asyncio


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[str(REGRAFT), "lsp", "--stdio"]))
async def client(lsp_client: LanguageClient):
    capabilities = client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(capabilities=capabilities))
    yield
    await lsp_client.shutdown_session()


class Document:
    """A file in the editor, whose text has a `¦` where the cursor is."""

    def __init__(self, client, path, marked):
        self.client, self.uri = client, path.as_uri()
        self.name = types.TextDocumentIdentifier(self.uri)
        lines = marked.partition("¦")[0].split("\n")
        self.cursor = types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        self.text = marked.replace("¦", "")
        item = types.TextDocumentItem(self.uri, "graft", 1, self.text)
        client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def edit(self, start, end, text):
        span = types.Range(types.Position(*start), types.Position(*end))
        change = types.TextDocumentContentChangePartial(span, text)
        name = types.VersionedTextDocumentIdentifier(2, self.uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(name, [change]))

    async def symbols(self):
        params = types.DocumentSymbolParams(self.name)
        return await self.client.text_document_document_symbol_async(params)

    async def diagnostics(self):
        await self.symbols()  # The server answers in order.
        return self.client.diagnostics[self.uri]

    async def completions(self):
        params = types.CompletionParams(self.name, self.cursor)
        found = await self.client.text_document_completion_async(params)
        return {item.label: item for item in reversed(found.items)}

    async def hover(self):
        params = types.HoverParams(self.name, self.cursor)
        found = await self.client.text_document_hover_async(params)
        return found and found.contents.value

    async def definition(self):
        params = types.DefinitionParams(self.name, self.cursor)
        return await self.client.text_document_definition_async(params)


@pytest.fixture
def opened(client, tmp_path):
    folder = tmp_path / "règles à 100%"
    folder.mkdir()

    def open_document(marked, name="rules.graft"):
        return Document(client, folder / name, marked)

    open_document.folder = folder
    return open_document


def text_at(text, span):
    line = text.splitlines()[span.start.line].encode("utf-16-le")
    return line[2 * span.start.character : 2 * span.end.character].decode("utf-16-le")


async def test_diagnostics_follow_each_edit(opened):
    document = opened(
        'dialect onnx\r\nrule r { match Neg(x) where "é𝄞" != "" rewrite Rleu(x) }\r\n'
    )
    [error] = await document.diagnostics()
    assert text_at(document.text, error.range) == "Rleu"
    assert error.severity == types.DiagnosticSeverity.Error
    assert "did you mean 'Relu'?" in error.message

    start = error.range.start.character
    document.edit((1, start), (1, start + 4), "Relu")
    assert not await document.diagnostics()
    document.edit((1, start), (9, 0), "Relu(x")
    [error] = await document.diagnostics()
    assert error.message == "expected ',' or ')', found the end"


async def test_the_diagnostics_are_those_of_check(opened):
    text = "dialect onnx\nrule a { match Neg( }\nrule b { match Softmax(x) rewrite Softmax(x) }\n"
    (opened.folder / "rules.graft").write_text(text)
    printed = regraft("check", opened.folder / "rules.graft", status=2).stderr
    error, warning = await opened(text).diagnostics()
    assert f":2:21: {error.message}\n" in printed
    assert f": warning: {warning.message}\n" in printed
    assert warning.severity == types.DiagnosticSeverity.Warning


async def test_an_unsaved_import_counts_and_its_error_stands_at_the_import(opened):
    (opened.folder / "common.graft").write_text("dialect onnx\nfn one() = 1\n")
    main = opened('dialect onnx\nimport "./common.graft"\nfn two() = one() + 1\n')
    assert not await main.diagnostics()
    common = opened("dialect onnx\nfn one() = lost\n", "common.graft")
    [error] = await main.diagnostics()
    assert text_at(main.text, error.range) == '"./common.graft"'
    assert "common.graft:2:12" in error.message

    main.client.text_document_did_close(types.DidCloseTextDocumentParams(common.name))
    assert not await main.diagnostics()
    assert not main.client.diagnostics[common.uri]


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("dialect onnx\nrule r { match Ge¦", {"Gemm", "rank", "where"}, {"Dot", "dce"}),
        ("dialect hlo\nrule r { match ¦", {"Dot"}, {"Gemm"}),
        ("dialect onnx\nrule r { match Gemm(Neg(a), b, ¦", {"alpha", "transB"}, {"perm"}),
        ("dialect onnx\nrule r { match Gemm(Transpose(a, p¦), b)", {"perm"}, {"alpha"}),
        ("dialect onnx\nrule r { match Gemm(a, b) as g where g.¦", {"beta", "split"}, {"Gemm"}),
        ("dialect tf\nop Own(x) { attr k: int }\nrule r { match Own(x, ¦", {"k", "Own"}, set()),
        ("dialect tf\nrule r { match _ }\npass p = once(¦", {"r", "dce", "fixpoint"}, {"Add"}),
        ('dialect onnx\nimport "onnx/casts"\ntest "t" { run ¦', {"drop_cast"}, {"Add"}),
        ("dialect ¦", {"onnx", "any"}, {"rank"}),
        ('import "onnx/¦"', {'"onnx/simplify"'}, {"rank"}),
        ("dialect onnx  # Ge¦", set(), {"Gemm"}),
    ],
)
async def test_completion(opened, text, wanted, unwanted):
    labels = set(await opened(text).completions())
    assert wanted <= labels
    assert not unwanted & labels


async def test_a_completion_replaces_a_whole_qualified_name(opened):
    document = opened("dialect onnx\nfn f(x) = ['𝄞', ai.onnx.ml::Sca¦]")
    edit = (await document.completions())["ai.onnx.ml::Scaler"].text_edit
    assert text_at(document.text, edit.range) == "ai.onnx.ml::Sca"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("rule r { match Ge¦mm(a", "op Gemm(A: T, B: T, C?: T) -> (Y: T)"),
        ("rule r { match Gemm¦(a", "attr alpha: float = 1.0"),
        ("rule r { match Gemm(a, b, ¦beta=1.0)", "attr beta: float = 1.0"),
        ("fn f(xs) = sor¦ted(xs)", "sorted(xs, reverse)\n\nThe elements in order."),
        ("# Twice *it*.\nfn twice(x) = x * 2\nfn f() = tw¦ice(1)", "fn twice(x)\n\nTwice *it*."),
        ("param most = 3\nfn f() = mo¦st", "param most = 3"),
    ],
)
async def test_hover(opened, text, shown):
    assert shown in await opened("dialect onnx\n" + text).hover()


async def test_a_variable_is_not_taken_for_the_builtin_of_its_name(opened):
    assert await opened("dialect onnx\nfn f(rank) = ra¦nk").hover() is None


@pytest.mark.parametrize(
    ("text", "file", "name"),
    [
        ('import "sub/middle.graft"\nfn f() = de¦ep()', "deep.graft", "deep"),
        ('import "sub/middle.graft"\npass main = once(le¦ft)', "deep.graft", "left"),
        ('import "sub/mid¦dle.graft"', "middle.graft", ""),
        ('import "onnx/casts"\npass main = once(drop_¦cast)', "casts.graft", "drop_cast"),
        ("rule r { match Ge¦mm(", "standard.graft", "Gemm"),
    ],
)
async def test_definition(opened, text, file, name):
    (opened.folder / "sub").mkdir()
    (opened.folder / "sub/middle.graft").write_text('dialect onnx import "../deep.graft"')
    deep = "dialect onnx\r\nfn a() = '𝄞' fn deep() = 1\r\nrule left { match Neg(x) rewrite x }"
    (opened.folder / "deep.graft").write_text(deep)
    found = await opened("dialect onnx\n" + text).definition()
    path = Path(to_fs_path(found.uri))
    assert (path.name, text_at(path.read_text(), found.range)) == (file, name)


async def test_symbols_include_a_declaration_that_is_being_typed(opened):
    document = opened('dialect tf\nparam p = 1\nrule half {\nfn f() = 1\ntest "é" { given 1 }\n')
    found = [(one.name, one.detail) for one in await document.symbols()]
    assert found == [("p", "param"), ("half", ""), ("f", "fn"), ("é", "test")]


async def test_formatting(opened):
    document = opened("dialect   onnx fn f( )='𝄞'")
    params = types.DocumentFormattingParams(document.name, types.FormattingOptions(8, False))
    [edit] = await document.client.text_document_formatting_async(params)
    assert text_at(document.text, edit.range) == document.text
    assert edit.new_text == "dialect onnx\nfn f() = '𝄞'\n"
