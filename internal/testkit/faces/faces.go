// Package faces writes cartoon faces in the exact layouts of CelebA, which may not be passed on.
package faces

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/raster"
	"cfrlab/internal/safefile"
	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

var attributes = strings.Fields(`5_o_Clock_Shadow Arched_Eyebrows Attractive Bags_Under_Eyes Bald Bangs Big_Lips Big_Nose Black_Hair Blond_Hair
	Blurry Brown_Hair Bushy_Eyebrows Chubby Double_Chin Eyeglasses Goatee Gray_Hair Heavy_Makeup High_Cheekbones Male Mouth_Slightly_Open Mustache
	Narrow_Eyes No_Beard Oval_Face Pale_Skin Pointy_Nose Receding_Hairline Rosy_Cheeks Sideburns Smiling Straight_Hair Wavy_Hair Wearing_Earrings
	Wearing_Hat Wearing_Lipstick Wearing_Necklace Wearing_Necktie Young`)

// Has reports whether face i, counted from 0, has an attribute.
func Has(i int, attribute string) bool { return seed.Rand(0, "face", i, attribute).IntN(2) == 1 }

// Write makes a folder of n faces, in the official layout or in Kaggle's. Of every five, the fourth is for validation and the last for testing.
func Write(t testing.TB, dir string, n int, kaggle bool) {
	images, attributesFile, partitionFile := "Img/img_align_celeba", "Anno/list_attr_celeba.txt", "Eval/list_eval_partition.txt"
	labels, partition, cell, gap := fmt.Sprintf("%d\r\n%s \r\n", n, strings.Join(attributes, " ")), "", " %2d", " "
	if kaggle {
		images, attributesFile, partitionFile = "img_align_celeba/img_align_celeba", "list_attr_celeba.csv", "list_eval_partition.csv"
		labels, partition, cell, gap = strings.Join(slices.Insert(slices.Clone(attributes), 0, "image_id"), ",")+"\r\n", "image_id,partition\r\n", ",%d", ","
	}
	save := func(name string, content []byte) { testkit.OK(t, safefile.Write(filepath.Join(dir, name), content)) }
	for i := range n {
		name := fmt.Sprintf("%06d.jpg", i+1)
		labels, partition = labels+name, partition+fmt.Sprint(name, gap, max(0, i%5-2), "\r\n")
		for _, attribute := range attributes {
			labels += fmt.Sprintf(cell, map[bool]int{true: 1, false: -1}[Has(i, attribute)])
		}
		labels += "\r\n"
		var file bytes.Buffer
		testkit.OK(t, jpeg.Encode(&file, draw(i).NRGBA(), nil))
		save(images+"/"+name, file.Bytes())
	}
	save(attributesFile, []byte(labels))
	save(partitionFile, []byte(partition))
}

// draw leaves black all that the centre crop cuts off.
func draw(i int) *picture.Image {
	m := picture.New(178, 218)
	canvas := raster.Canvas{Image: m, Clip: m.NRGBA().Rect}
	size := func(attribute string, with, without float64) float64 {
		return map[bool]float64{true: with, false: without}[Has(i, attribute)]
	}
	at, dark := func(x, y float64) raster.Point { return raster.Point{X: x, Y: y} }, raster.Colour{60, 40, 30}
	canvas.Box(at(25, 45), at(153, 173), raster.Colour{255, 255, 255})
	canvas.Ellipse(at(89, 72), size("Bald", 1, 44), 22, dark)
	canvas.Ellipse(at(89, 112), size("Male", 48, 38), size("Young", 44, 52), raster.Colour{230, 180, 150})
	canvas.Ellipse(at(89, 152), size("No_Beard", 1, 26), 12, dark)
	canvas.Ellipse(at(89, 130), size("Smiling", 22, 10), size("Mouth_Slightly_Open", 8, 2), raster.Colour{180, 30, 30})
	for _, x := range []float64{72, 106} {
		canvas.Ellipse(at(x, 102), 8, size("Narrow_Eyes", 2, 7), dark)
	}
	return m
}
