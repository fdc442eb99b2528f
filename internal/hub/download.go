package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"cfrlab/internal/safefile"
	"cfrlab/lib/progress"
)

const (
	defaultTimeout = 30 * time.Second // for a server that sends nothing
	maxRedirects   = 10
	maxRetries     = 6
	// Without a Retry-After header, the wait before a retry starts at firstWait and doubles up to longestWait.
	firstWait   = time.Second
	longestWait = 30 * time.Second
	// maxRetryAfter is the longest wait that a server may ask for.
	maxRetryAfter = 5 * time.Minute
)

// remote is a file on a web server.
type remote struct {
	url    string
	token  string // sent to the host of url alone
	sha256 string // empty to take the checksum that the server states

	networkAdvice string // what to do if the server cannot be reached
	refusalAdvice string // what to do if it refuses
}

// download saves the file at path, and returns its checksum once that is the expected one.
func (r remote) download(ctx context.Context, path string) (string, error) {
	ctx, stall := watchForStall(ctx)
	defer stall.stop()
	body, stated, err := r.request(ctx, http.MethodGet, stall)
	if err != nil {
		return "", err
	}
	defer func() { _ = body.Close() }()
	if err := save(path, body, stall); err != nil {
		return "", err
	}
	sum, err := safefile.Checksum(path)
	if err != nil {
		return "", err
	}
	want := cmp.Or(r.sha256, stated)
	if r.sha256 == "" && sum != stated {
		// Some mirrors state the checksum only in answer to HEAD, which is where the Python client reads it.
		want = cmp.Or(r.statedOnHead(ctx, stall), stated)
	}
	switch {
	case IsWebPage(path):
		return "", fmt.Errorf("%s sent a web page, not weights: a proxy or a login page may be in the way", r.shown())
	case want == "":
		return "", fmt.Errorf("%s states no checksum in an ETag, so the download cannot be verified", r.shown())
	case sum != want:
		return "", fmt.Errorf("the download has the checksum %s, not %q: run this again", sum, want)
	}
	return sum, nil
}

// shown is the address without any password.
func (r remote) shown() string {
	address, _ := url.Parse(r.url) // a request has been made of it
	return address.Redacted()
}

// statedOnHead is empty if the server does not answer HEAD.
func (r remote) statedOnHead(ctx context.Context, stall stallWatch) string {
	body, stated, err := r.request(ctx, http.MethodHead, stall)
	if err != nil {
		return ""
	}
	_ = body.Close()
	return stated
}

func save(path string, body io.Reader, stall stallWatch) error {
	const step = 64 << 10
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	for err == nil {
		stall.restartAfter(0)
		_, err = io.CopyN(file, body, step)
	}
	closing := file.Close()
	if !errors.Is(err, io.EOF) || closing != nil {
		return fmt.Errorf("the download broke off (%w): run this again", cmp.Or(closing, err))
	}
	return nil
}

// request returns the file's content, and the checksum that the server states for it.
func (r remote) request(ctx context.Context, method string, stall stallWatch) (io.ReadCloser, string, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, method, r.url, nil)
	if err != nil {
		return nil, "", err
	}
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	response, err := newClient(ctx, stall).Do(request)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, "", fmt.Errorf("%w\nthe first run needs the network: %s", err, r.networkAdvice)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, statedChecksum(response), nil
	}
	_ = response.Body.Close()
	advice := r.refusalAdvice
	if isBusy(response) {
		advice = "it is still busy, so run this again later"
	}
	return nil, "", fmt.Errorf("%s answered %s: %s", r.shown(), response.Status, advice)
}

// statedChecksum prefers X-Linked-Etag, which the hub sends as it redirects to storage.
// The storage's own ETag need not be a SHA-256.
func statedChecksum(last *http.Response) string {
	tag := last.Header.Get("Etag")
	for response := last; response != nil; response = response.Request.Response {
		tag = cmp.Or(response.Header.Get("X-Linked-Etag"), tag)
	}
	return strings.Trim(strings.TrimPrefix(tag, "W/"), `"`)
}

func isBusy(response *http.Response) bool {
	return response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable
}

// newClient returns a client that waits for a busy server. It does not retry when there is no network.
func newClient(ctx context.Context, stall stallWatch) *retryablehttp.Client {
	return &retryablehttp.Client{
		HTTPClient:   &http.Client{CheckRedirect: checkRedirect},
		RetryMax:     maxRetries,
		RetryWaitMin: firstWait,
		RetryWaitMax: longestWait,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry: func(_ context.Context, response *http.Response, _ error) (bool, error) {
			if response == nil || !isBusy(response) {
				return false, nil
			}
			return retryablehttp.DefaultBackoff(firstWait, longestWait, 0, response) <= maxRetryAfter, nil
		},
		Backoff: func(first, longest time.Duration, attempt int, response *http.Response) time.Duration {
			wait := retryablehttp.DefaultBackoff(first, longest, attempt, response)
			progress.Note(ctx, "the server answered %s: trying again in %v", response.Status, wait.Round(time.Second))
			stall.restartAfter(wait)
			return wait
		},
	}
}

// checkRedirect keeps the token from the storage that the hub redirects to.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if next.URL.Host != earlier[0].URL.Host {
		next.Header.Del("Authorization")
	}
	if len(earlier) > maxRedirects {
		return errors.New("too many redirects")
	}
	return nil
}

// stallWatch cancels a context when a server has sent nothing for too long.
type stallWatch struct {
	timeout time.Duration
	timer   *time.Timer
	cancel  context.CancelCauseFunc
}

func watchForStall(ctx context.Context) (context.Context, stallWatch) {
	timeout := defaultTimeout
	if seconds, err := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT")); err == nil && seconds > 0 {
		timeout = time.Duration(seconds) * time.Second
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() {
		cancel(fmt.Errorf("nothing came for %v (HF_HUB_DOWNLOAD_TIMEOUT)", timeout))
	})
	return ctx, stallWatch{timeout: timeout, timer: timer, cancel: cancel}
}

// restartAfter starts the timeout anew, once a planned wait has passed.
func (s stallWatch) restartAfter(wait time.Duration) { s.timer.Reset(wait + s.timeout) }

func (s stallWatch) stop() {
	s.timer.Stop()
	s.cancel(nil)
}
