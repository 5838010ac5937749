"""Images from a transcript, which can come from an untrusted file."""

from base64 import b64decode
from io import BytesIO

from casebench.evidence.tools.tool import Image

_MOST_CHARACTERS = 400_000
_LONGEST_SIDE = 2_000


def safe_png(image: Image) -> str | None:
    """Its pixels as a new PNG in Base64, without whatever else the data held. None unless it is a small PNG."""
    # Not at the top: few transcripts hold an image.
    from PIL.PngImagePlugin import PngImageFile

    if image.media_type != "image/png" or not isinstance(image.data, str) or len(image.data) > _MOST_CHARACTERS:
        return None
    try:
        with PngImageFile(BytesIO(b64decode(image.data, validate=True))) as picture:
            if max(picture.size) > _LONGEST_SIDE:
                return None
            pixels = picture.convert("RGBA")
        pixels.info.clear()
        pixels.save(file := BytesIO(), "PNG")
    except Exception:  # The decoder has no one error for damaged data.
        return None
    return Image.png(file.getvalue()).data
