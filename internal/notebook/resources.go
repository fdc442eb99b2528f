package notebook

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const svgType = "image/svg+xml"

// pictureTypes are those that a notebook saves pictures in, the best first.
var pictureTypes = []string{svgType, "image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"}

// savedPicture returns the best picture among some forms as a data URI. A notebook holds an SVG output as text,
// and any other picture in base64.
func savedPicture(forms map[string]Text) (uri string, found bool) {
	for _, mediaType := range pictureTypes {
		content := string(forms[mediaType])
		switch {
		case content == "":
		case strings.Contains(content, "<"):
			return dataURI(mediaType, []byte(content)), true
		default:
			return "data:" + mediaType + ";base64," + strings.Join(strings.Fields(content), ""), true
		}
	}
	return "", false
}

func dataURI(mediaType string, content []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content)
}

// resolveAddresses puts the pictures that some HTML names into it, and points its links at the exported pages.
func (r *cellRenderer) resolveAddresses(root *html.Node) (err error) {
	for node := range root.Descendants() {
		for k, attribute := range node.Attr {
			switch {
			case attribute.Key == "href" && node.DataAtom == atom.A:
				node.Attr[k].Val = r.link(attribute.Val)
			case slices.Contains([]string{"src", "srcset", "poster", "data"}, attribute.Key):
				if node.Attr[k].Val, err = r.embed(attribute.Val); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// link returns where a link leads in the page.
func (r *cellRenderer) link(address string) string {
	target, err := url.Parse(address)
	if err != nil || target.Scheme != "" || target.Host != "" || target.Path == "" {
		return address
	}
	name, isNotebook := strings.CutSuffix(path.Clean(target.Path), ".ipynb")
	file := name + ".html"
	if isNotebook && slices.ContainsFunc(r.pages, func(p page) bool { return p.file == file }) {
		target.Path = file
		return target.String()
	}
	r.losses = append(r.losses, "the link to "+target.Path+" leads to a file that is not exported")
	return address
}

// embed returns a picture as a data URI, unless it is on the network.
func (r *cellRenderer) embed(address string) (string, error) {
	if address == "" || strings.HasPrefix(address, "data:") {
		return address, nil
	}
	if name, attached := strings.CutPrefix(address, "attachment:"); attached {
		return r.attachment(name)
	}
	target, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	if target.Scheme != "" || target.Host != "" {
		r.losses = append(r.losses, "the page needs the network to show "+address)
		return address, nil
	}
	file := filepath.FromSlash(target.Path)
	if !filepath.IsAbs(file) {
		file = filepath.Join(r.folder, file)
	}
	return embedFile(file)
}

// attachment takes a name as it is written, or percent-encoded.
func (r *cellRenderer) attachment(name string) (string, error) {
	decoded, _ := url.PathUnescape(name)
	for _, spelling := range []string{name, decoded} {
		if picture, found := savedPicture(r.cell.Attachments[spelling]); found {
			return picture, nil
		}
	}
	return "", fmt.Errorf("the cell has no attachment %s that is a picture", name)
}

// embedFile takes only pictures, sound and video, so that a notebook cannot copy any other file into its page.
func embedFile(file string) (string, error) {
	info, err := os.Stat(file)
	if err != nil {
		return "", fmt.Errorf("cannot put a picture into the page: %w", err)
	}
	var content []byte
	if info.Mode().IsRegular() { // a device or a pipe may never end
		if content, err = os.ReadFile(file); err != nil {
			return "", err
		}
	}
	mediaType := http.DetectContentType(content)
	if strings.EqualFold(filepath.Ext(file), ".svg") { // which cannot be told by its first bytes
		mediaType = svgType
	}
	if kind, _, _ := strings.Cut(mediaType, "/"); !slices.Contains([]string{"image", "audio", "video"}, kind) {
		return "", fmt.Errorf("%s is no picture, sound or video, so a page cannot keep it: link to it instead", file)
	}
	return dataURI(mediaType, content), nil
}
