"""The published ESM-2 checkpoint that the default model starts from."""

import shutil
from pathlib import Path

from ecannotate.errors import ModelError
from ecannotate.formats.output import staged

REPOSITORY = "facebook/esm2_t12_35M_UR50D"
REVISION = "6fbf070e65b0b7291e7bbcd451118c216cff79d8"
WEIGHTS = "model.safetensors"
WEIGHTS_SHA256 = "e35647818e0e064351d4531ed480d225a002567b4b2b93ad3a9246d753150fc0"
_FILES = ("config.json", WEIGHTS)
_ANSWER_SECONDS = 5


def fetch_encoder(copy_to: Path | None = None) -> Path:
    """The checkpoint's folder. The network is touched only if the hub's cache lacks it."""
    cached = [_fetch(name) for name in _FILES]
    if copy_to is None:
        return cached[0].parent
    copy_to.mkdir(parents=True, exist_ok=True)
    for path in cached:
        target = copy_to / path.name
        if target.exists() and target.read_bytes() != path.read_bytes():
            raise ModelError(f"{target}: exists and is another file; choose an empty folder")
        with staged(target) as partial:
            shutil.copyfile(path, partial)
    return copy_to


def _fetch(name: str) -> Path:
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # The download itself retries for minutes, so first see whether the hub answers at all.
        url = hub.hf_hub_url(REPOSITORY, _FILES[0], revision=REVISION)
        hub.get_hf_file_metadata(url, timeout=_ANSWER_SECONDS)
        return Path(hub.hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:  # The hub's client has changed its HTTP library and errors twice.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"cannot download the encoder {REPOSITORY} ({cause}); run "
            "'ecannotate download -o DIR' where there is a network, then pass --encoder DIR"
        ) from error
