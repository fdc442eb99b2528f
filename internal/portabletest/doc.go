// Package portabletest has the tests of make portable-test:
// other processors, other Pythons, and other ways to install.
package portabletest
