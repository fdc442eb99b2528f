"""Writes the image files that the tests read, and Pillow's decoding of each.

Run it in this folder. It needs Pillow, NumPy, cjpeg (libjpeg-turbo) and tiffcp (libtiff).
"""

import io
import pathlib
import subprocess

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin

ORIENTATION = 274
XMP = '<rdf:Description tiff:Orientation="6"/>'


def draw(width, height):
    """Stripes of strong colour, with a black and a white corner, and some noise."""
    y, x = np.mgrid[:height, :width]
    pixels = np.stack([x // 3 % 2 * 220, y // 3 % 2 * 220, x * 220 // width], axis=-1)
    pixels += np.random.default_rng(0).integers(0, 32, pixels.shape)
    pixels[:8, :8] = 0
    pixels[-8:, -8:] = 255
    return Image.fromarray(pixels.astype(np.uint8))


def exif(orientation):
    tags = Image.Exif()
    tags[ORIENTATION] = orientation
    return tags


def cjpeg(image, name, *options):
    ppm = io.BytesIO()
    image.save(ppm, "PPM")
    subprocess.run(["cjpeg", *options, "-outfile", name], input=ppm.getvalue(), check=True)


for folder in "valid", "pillow", "unsupported":
    pathlib.Path(folder).mkdir(exist_ok=True)

colour = draw(21, 19)
translucent = colour.copy()
translucent.putalpha(Image.linear_gradient("L").resize(colour.size))
bilevel = colour.convert("1")
tiny = colour.resize((5, 3))

for orientation in range(1, 9):
    tiny.save(f"valid/orientation{orientation}.png", exif=exif(orientation))
tiny.save("valid/turned.tif", exif=exif(6))
tiny.save("valid/turned.webp", exif=exif(6), lossless=True)
tiny.save("valid/turned-by-xmp.webp", xmp=XMP.encode(), lossless=True)
text = PngImagePlugin.PngInfo()
text.add_itxt("XML:com.adobe.xmp", XMP, zip=True)
tiny.save("valid/turned-by-xmp.png", pnginfo=text)
raw = exif(6).tobytes()
text = PngImagePlugin.PngInfo()
text.add_text("Raw profile type exif", f"\nexif\n{len(raw):8}\n{raw.hex()}\n", zip=True)
tiny.save("valid/turned-by-text.png", pnginfo=text)

colour.save("valid/ordinary.jpg", optimize=True)
colour.save("valid/turned.jpg", exif=exif(6), optimize=True)
colour.save("valid/turned-444.jpg", exif=exif(6), subsampling=0, optimize=True)
jpeg = pathlib.Path("valid/turned-444.jpg").read_bytes()
xmp = b"http://ns.adobe.com/xap/1.0/\0<x/>"
segment = b"\xff\xe1" + (len(xmp) + 2).to_bytes(2, "big") + xmp
pathlib.Path("valid/xmp-before-exif.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
cjpeg(colour, "valid/440.jpg", "-sample", "1x2", "-optimize")
cjpeg(draw(37, 21), "valid/restart-rows.jpg", "-progressive", "-restart", "1")
cjpeg(draw(37, 21), "valid/restart-blocks.jpg", "-progressive", "-restart", "2B", "-quality", "95", "-sample", "2x1")

colour.save("valid/lossy.webp")
translucent.save("valid/lossy-alpha.webp")
translucent.save("valid/animated.webp", save_all=True, append_images=[colour])
inset = Image.new("RGBA", (9, 7))
inset.paste(tiny, (2, 4))
inset.save("valid/animated-inset.webp", save_all=True, append_images=[inset.rotate(180)], lossless=True)

gif = io.BytesIO()
tiny.save(gif, "GIF")
gif = gif.getvalue()
pathlib.Path("valid/large-canvas.gif").write_bytes(gif[:6] + bytes([8, 0, 6, 0]) + gif[10:])
tiny.save("valid/ordinary.bmp")
bilevel.save("valid/group3.tif", compression="group3")
bilevel.save("valid/group4.tif", compression="group4")
bilevel.save("valid/group4-white-is-zero.tif", compression="group4", tiffinfo={262: 0})
tiny.save("valid/colour.ppm")
tiny.convert("L").save("valid/grey.pgm")
bilevel.save("valid/bilevel.pbm")

for file in pathlib.Path("valid").iterdir():
    upright = ImageOps.exif_transpose(Image.open(file)).convert("RGBA")
    Image.fromarray(np.array(upright)).save(f"pillow/{file.name}.png", optimize=True)

cjpeg(tiny, "unsupported/arithmetic.jpg", "-arithmetic")
tiny.save("unsupported/big.tif", big_tiff=True)
tiny.save("unsupported/jpeg.tif", compression="jpeg")
tiny.convert("CMYK").save("unsupported/cmyk.tif")
tiny.convert("LA").save("unsupported/grey-alpha.tif")
tiny.convert("F").save("unsupported/float.tif")
tiny.convert("I").save("unsupported/signed.tif")
subprocess.run(["tiffcp", "-p", "separate", "valid/turned.tif", "unsupported/planar.tif"], check=True)
subprocess.run(["tiffcp", "-c", "g3:2d", "valid/group4.tif", "unsupported/group3-2d.tif"], check=True)
subprocess.run(["tiffcp", "-c", "none", "-f", "lsb2msb", "valid/group4.tif", "unsupported/reversed.tif"], check=True)
