"""The projects that `hxc init` writes."""

from importlib.resources import files
from pathlib import Path

from hxdsl.errors import HxError, did_you_mean

_TEMPLATES = files("hxdsl.editor") / "assets" / "templates"


def template_names() -> list[str]:
    return sorted(template.name for template in _TEMPLATES.iterdir() if template.is_dir())


def write_template(name: str, folder: Path) -> list[Path]:
    """Write all of the template's files, or none if one would replace a file."""
    if name not in template_names():
        hint = did_you_mean(name, template_names()) or f"choose from {', '.join(template_names())}"
        raise HxError(f"there is no template `{name}`; {hint}")
    parts = {folder / part.name: part for part in (_TEMPLATES / name).iterdir() if part.is_file()}
    try:
        for path in sorted(parts):
            if path.exists() or path.is_symlink():
                raise HxError(f"{path}: already exists; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for path, part in parts.items():
            with path.open("xb") as file:
                file.write(part.read_bytes())
    except OSError as error:
        raise HxError(f"{error.filename or folder}: cannot be written: {error.strerror}") from None
    return sorted(parts)
