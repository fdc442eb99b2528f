//go:build browser && hub

package browsertest

import "testing"

// The hub serves HTTPS under a base URL, and its user runs the installed kernel with no privilege.
func TestWidgetsOnTheHub(t *testing.T) {
	h := startHub(t)
	useWidgets(user{driver: newChromium(h.logIn(t, "ada")), t: t, lab: h.server("ada") + "/lab"})
}
