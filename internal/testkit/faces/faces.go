// Package faces writes cartoon faces in the exact layouts of CelebA, which may not be passed on. Start with [Write].
package faces

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/internal/raster"
	"cfrlab/internal/safefile"
	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

var attributes = strings.Fields(`
	5_o_Clock_Shadow Arched_Eyebrows Attractive Bags_Under_Eyes Bald Bangs Big_Lips Big_Nose Black_Hair Blond_Hair
	Blurry Brown_Hair Bushy_Eyebrows Chubby Double_Chin Eyeglasses Goatee Gray_Hair Heavy_Makeup High_Cheekbones
	Male Mouth_Slightly_Open Mustache Narrow_Eyes No_Beard Oval_Face Pale_Skin Pointy_Nose Receding_Hairline
	Rosy_Cheeks Sideburns Smiling Straight_Hair Wavy_Hair Wearing_Earrings Wearing_Hat Wearing_Lipstick
	Wearing_Necklace Wearing_Necktie Young`)

// Has reports whether face i, counted from 0, has an attribute.
func Has(i int, attribute string) bool { return seed.Rand(0, "face", i, attribute).IntN(2) == 1 }

// layout is where one distribution of CelebA keeps its files, and how it writes its lists.
type layout struct {
	images, attributesFile, partitionFile string
	attributesHeader, partitionHeader     string
	attributeFormat, separator            string
}

func officialLayout(n int) layout {
	return layout{
		images:           "Img/img_align_celeba",
		attributesFile:   "Anno/list_attr_celeba.txt",
		partitionFile:    "Eval/list_eval_partition.txt",
		attributesHeader: fmt.Sprintf("%d\r\n%s \r\n", n, strings.Join(attributes, " ")),
		attributeFormat:  " %2d",
		separator:        " ",
	}
}

var kaggleLayout = layout{
	images:           "img_align_celeba/img_align_celeba",
	attributesFile:   "list_attr_celeba.csv",
	partitionFile:    "list_eval_partition.csv",
	attributesHeader: "image_id," + strings.Join(attributes, ",") + "\r\n",
	partitionHeader:  "image_id,partition\r\n",
	attributeFormat:  ",%d",
	separator:        ",",
}

// Write makes a folder of n faces, in the official layout or in Kaggle's.
// Of every five faces, the fourth is for validation and the last for testing.
func Write(t testing.TB, dir string, n int, kaggle bool) {
	l := officialLayout(n)
	if kaggle {
		l = kaggleLayout
	}
	save := func(name string, content []byte) { testkit.OK(t, safefile.Write(filepath.Join(dir, name), content)) }
	partitions := []int{0, 0, 0, 1, 2}
	labels, partition := []byte(l.attributesHeader), []byte(l.partitionHeader)
	for i := range n {
		name := fmt.Sprintf("%06d.jpg", i+1)
		partition = fmt.Append(partition, name, l.separator, partitions[i%len(partitions)], "\r\n")
		labels = append(labels, name...)
		for _, attribute := range attributes {
			labels = fmt.Appendf(labels, l.attributeFormat, choose(i, attribute, 1, -1))
		}
		labels = append(labels, "\r\n"...)

		var file bytes.Buffer
		testkit.OK(t, jpeg.Encode(&file, draw(i).NRGBA(), nil))
		// Few attributes are drawn, so some faces look alike. Text after the end of the JPEG data keeps
		// their files from being exact copies, which a reader would leave out.
		file.WriteString(name)
		save(l.images+"/"+name, file.Bytes())
	}
	save(l.attributesFile, labels)
	save(l.partitionFile, partition)
}

// choose returns with if face i has an attribute, and otherwise without.
func choose(i int, attribute string, with, without int) int {
	if Has(i, attribute) {
		return with
	}
	return without
}

// draw returns face i. All that the centre crop cuts off is black.
func draw(i int) *picture.Image {
	const width, height, middle = 178, 218, 89
	var (
		white = raster.Colour{255, 255, 255}
		dark  = raster.Colour{60, 40, 30}
		skin  = raster.Colour{230, 180, 150}
		red   = raster.Colour{180, 30, 30}
	)
	m := picture.New(width, height)
	canvas := raster.Canvas{Image: m, Clip: m.NRGBA().Rect}
	size := func(attribute string, with, without int) float64 { return float64(choose(i, attribute, with, without)) }
	at := func(x, y float64) raster.Point { return raster.Point{X: x, Y: y} }

	canvas.Box(at(25, 45), at(153, 173), white)                                                      // the crop
	canvas.Ellipse(at(middle, 72), size("Bald", 1, 44), 22, dark)                                    // hair
	canvas.Ellipse(at(middle, 112), size("Male", 48, 38), size("Young", 44, 52), skin)               // head
	canvas.Ellipse(at(middle, 152), size("No_Beard", 1, 26), 12, dark)                               // beard
	canvas.Ellipse(at(middle, 130), size("Smiling", 22, 10), size("Mouth_Slightly_Open", 8, 2), red) // mouth
	for _, x := range []float64{middle - 17, middle + 17} {
		canvas.Ellipse(at(x, 102), 8, size("Narrow_Eyes", 2, 7), dark) // eye
	}
	return m
}
