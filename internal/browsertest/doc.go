// Package browsertest uses cfrlab as a person does: from a fresh copy of the
// repository and an empty CFRLAB_HOME, in Chromium. Run it with make browser-test.
//
// CFRLAB_CHROMIUM names the browser if it is not on the PATH, CFRLAB_SCREENSHOTS
// a folder to save pictures in, and CFRLAB_TEST_HOME a home to keep between runs.
package browsertest
