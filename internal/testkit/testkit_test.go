package testkit

import (
	"errors"
	"fmt"
	"io"
	"net"
	"testing"
)

func TestOnlyAMissingNetworkCountsAsOffline(t *testing.T) {
	for err, want := range map[error]bool{
		fmt.Errorf("cannot install: %w", &net.OpError{Op: "dial", Err: &net.DNSError{}}): true,
		errors.New("curl: (6) Could not resolve host: example.invalid"):                  true,
		&net.OpError{Op: "read", Err: io.ErrUnexpectedEOF}:                               false,
		errors.New("the download has the checksum 12, not 34: run this again"):           false,
		errors.New("PACKAGES DO NOT MATCH THE HASHES\nthe first run needs the network"):  false,
	} {
		if offline(err) != want {
			t.Errorf("offline(%q) is not %v", err, want)
		}
	}
}
