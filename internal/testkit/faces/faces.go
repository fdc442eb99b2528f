// Package faces writes portraits in the exact layouts of CelebA, which may not be passed on. Start with [Write].
package faces

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/datasets/portraits"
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
	set := portraits.Default()
	for i := range n {
		name := fmt.Sprintf("%06d.jpg", i+1)
		partition = fmt.Append(partition, name, l.separator, partitions[i%len(partitions)], "\r\n")
		labels = append(labels, name...)
		for _, attribute := range attributes {
			labels = fmt.Appendf(labels, l.attributeFormat, choose(i, attribute, 1, -1))
		}
		labels = append(labels, "\r\n"...)

		var file bytes.Buffer
		testkit.OK(t, jpeg.Encode(&file, face(set, i), nil))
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

// drawnAttributes has, for each binary variable of portraits, its attribute and its label in a face that has that.
var drawnAttributes = map[string]struct {
	name  string
	label int
}{
	"gender":     {name: "Male", label: 1},
	"age":        {name: "Young", label: 1},
	"smile":      {name: "Smiling", label: 1},
	"mouth_open": {name: "Mouth_Slightly_Open", label: 1},
	"eyes_open":  {name: "Narrow_Eyes", label: 0},
	"bald":       {name: "Bald", label: 1},
	"beard":      {name: "No_Beard", label: 0},
}

// face returns face i: a portrait with a white border, which fills the centre crop. All around that is black.
func face(set *portraits.Set, i int) image.Image {
	const width, height, cropSide, border = 178, 218, 128, 8
	item := i * portraits.PicturesEach
	labels := set.Item(item).Labels
	for v, name := range set.Info().Names() {
		if attribute, drawn := drawnAttributes[name]; drawn {
			labels[v] = float64(choose(i, attribute.name, attribute.label, 1-attribute.label))
		}
	}
	crop := image.Rect(0, 0, cropSide, cropSide).Add(image.Pt((width-cropSide)/2, (height-cropSide)/2))
	inner := crop.Inset(border)
	portrait := set.Render(item, labels).Fit(inner.Dx(), inner.Dy())

	whole := picture.New(width, height).NRGBA()
	draw.Draw(whole, crop, image.White, image.Point{}, draw.Src)
	draw.Draw(whole, inner, portrait.NRGBA(), image.Point{}, draw.Src)
	return whole
}
