package folder

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cfrlab/datasets/internal/labels"
	"cfrlab/internal/names"
	"cfrlab/internal/sheet"
)

var (
	// fileHeader matches the folded headers that say that a column names images, such as img_filename or image_id.
	fileHeader = regexp.MustCompile(
		`^((full|rel|relative)_?)?(file|fname|path|image|img|photo|picture)s?(_?(file|name|path|id|index))*$`)
	imageExtension = regexp.MustCompile(`(?i)\.(png|jpe?g|jfif|gif|bmp|tiff?|webp|p[bgpn]m|dcm|heic|avif)$`)
)

// maxFileColumns is the most columns that are compared row by row. More than that are too many to choose among.
const maxFileColumns = 32

// fileColumn is a column that may name the images, and the evidence that it does.
type fileColumn struct {
	index  int
	header string
	prefix string // leading folders of every cell, which the images' paths lack

	headerSaysFile bool
	hasExtensions  bool // its cells end in .png or the like
	onlyDigits     bool // so it may be a row counter, which matches 1.png, 2.png and so on by chance

	imageOfRow []int32 // noImage for a row that names none, or several
	named      []bool  // for each image
	count      int     // of the images that are named
}

func (c *fileColumn) find(images *index, row sheet.Row) match {
	cell := row.Cell(c.index)
	if c.prefix != "" {
		cell = strings.TrimPrefix(cleanPath(cell), c.prefix)
	}
	return images.find(cell)
}

// record notes the image that the next row names.
func (c *fileColumn) record(images *index, row sheet.Row) {
	image := int32(noImage)
	if m := c.find(images, row); m.unique() {
		image = m.image
	}
	c.imageOfRow = append(c.imageOfRow, image)
	if image != noImage && !c.named[image] {
		c.named[image] = true
		c.count++
	}
}

// inspectColumn looks at the head of column k. mayNameImages is false if nothing suggests that it does.
func inspectColumn(table *labels.Table, images *index, k int) (c *fileColumn, mayNameImages bool) {
	header := names.Fold(table.Header[k])
	c = &fileColumn{index: k, header: table.Header[k], headerSaysFile: fileHeader.MatchString(header), onlyDigits: true}
	var cells []string
	for _, row := range table.Head {
		cell := row.Cell(k)
		if cell == "" || cell == table.Header[k] {
			continue
		}
		cells = append(cells, cell)
		if strings.Trim(cell, "0123456789") != "" {
			c.onlyDigits = false
			c.hasExtensions = c.hasExtensions || hasImageExtension(cell) && !strings.Contains(cell, "://")
		}
	}
	c.prefix = images.commonPrefix(cells)
	if c.headerSaysFile || c.hasExtensions || header == "id" || header == "name" {
		return c, true
	}
	found := map[int32]bool{}
	for _, row := range table.Head {
		if m := c.find(images, row); m.image != noImage {
			found[m.image] = true
		}
	}
	if c.onlyDigits { // any column of small numbers matches a few of 1.png, 2.png and so on
		return c, len(found) > 0 && 10*len(found) >= 9*len(table.Head)
	}
	return c, len(found) > 0
}

func hasImageExtension(cell string) bool {
	const longest = len(".jpeg")
	return imageExtension.MatchString(cell[max(0, len(cell)-longest):])
}

// chooseFileColumn returns the column that names the images. declared is the one that dataset.json gives, or "".
// taken lists the columns that are in use for something else.
func chooseFileColumn(
	ctx context.Context, table *labels.Table, images *index, declared string, taken []int,
) (*fileColumn, error) {
	if declared != "" {
		k, err := table.Index(declared)
		if err != nil {
			return nil, err
		}
		column, _ := inspectColumn(table, images, k)
		return column, nil
	}
	var candidates []*fileColumn
	for k := range table.Header {
		if slices.Contains(taken, k) {
			continue
		}
		if column, mayNameImages := inspectColumn(table, images, k); mayNameImages {
			candidates = append(candidates, column)
		}
	}
	switch {
	case len(candidates) == 0:
		return nil, noFileColumn(table, images)
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) > maxFileColumns:
		return nil, ambiguousFileColumn(table, candidates)
	}

	for _, c := range candidates {
		c.named = make([]bool, len(images.files))
	}
	err := table.Each(ctx, func(row sheet.Row) error {
		for _, c := range candidates {
			c.record(images, row)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// Of columns that agree, the message should name the one that looks most like a file's name.
	slices.SortStableFunc(candidates, func(a, b *fileColumn) int { return b.likeness() - a.likeness() })
	if !slices.ContainsFunc(candidates, func(c *fileColumn) bool { return c.count > 0 }) {
		return candidates[0], nil // reading its rows will say what is wrong with them
	}
	for _, c := range candidates {
		if !slices.ContainsFunc(candidates, func(other *fileColumn) bool { return other != c && !c.prevails(other) }) {
			return c, nil
		}
	}
	return nil, ambiguousFileColumn(table, candidates)
}

// likeness orders columns by how much they look like the names of files.
func (c *fileColumn) likeness() (score int) {
	if c.headerSaysFile {
		score += 2
	}
	if c.hasExtensions {
		score++
	}
	if names.Fold(c.header) == "id" { // the usual header of a row counter
		score--
	}
	return score
}

// prevails reports whether c can be used in place of other, with no doubt that each image gets its own labels.
func (c *fileColumn) prevails(other *fileColumn) bool {
	if c.agrees(other) {
		return c.count >= other.count
	}
	return c.outweighs(other) && !other.outweighs(c)
}

// agrees reports whether two columns both name an image in some rows, and the same one in all such rows.
func (c *fileColumn) agrees(other *fileColumn) bool {
	shared := false
	for row, image := range c.imageOfRow {
		if others := other.imageOfRow[row]; image != noImage && others != noImage {
			if image != others {
				return false
			}
			shared = true
		}
	}
	return shared
}

// outweighs reports whether there is a reason to prefer c to a column that names other images.
func (c *fileColumn) outweighs(other *fileColumn) bool {
	mayBeCounter := c.onlyDigits && !c.headerSaysFile
	switch {
	case 2*c.count < other.count:
		return false
	case c.count > 2*other.count:
		// File names that match few images are likelier a mistake in the paths than a reason to trust a counter.
		return !mayBeCounter || !other.hasExtensions
	case c.headerSaysFile && !other.headerSaysFile: // such as image and mask
		return true
	}
	// Numbers that name the same images as file names do, but in other rows, are a counter.
	return c.hasExtensions && other.onlyDigits && c.sharesAnImage(other)
}

func (c *fileColumn) sharesAnImage(other *fileColumn) bool {
	for image, named := range c.named {
		if named && other.named[image] {
			return true
		}
	}
	return false
}

func noFileColumn(table *labels.Table, images *index) error {
	return fmt.Errorf("%s: none of its columns names an image in its folder, such as %s: "+
		"give each row its image's path, in a column called file, since %w",
		table.Path, images.files[0].Name, ErrNoImages)
}

func ambiguousFileColumn(table *labels.Table, candidates []*fileColumn) error {
	var described []string
	for _, c := range candidates {
		text := fmt.Sprintf("%q (such as %.80q", c.header, table.Head[0].Cell(c.index))
		if c.named != nil {
			text += fmt.Sprintf(", naming %d images", c.count)
		}
		described = append(described, text+")")
	}
	return fmt.Errorf("%s: several columns may name the images, and they disagree: %s. "+
		`Say which does in a dataset.json: {"file": %q}`, table.Path, names.List(described), candidates[0].header)
}
