package kernel

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/go-zeromq/zmq4"
)

const signatureScheme = "hmac-sha256"

// connection is the content of a connection file. It has a kernel's addresses, and the key that signs messages.
type connection struct {
	Transport     string `json:"transport"` // tcp, or ipc for Unix sockets
	IP            string `json:"ip"`        // for ipc, the start of each socket's path
	ShellPort     int    `json:"shell_port"`
	ControlPort   int    `json:"control_port"`
	StdinPort     int    `json:"stdin_port"`
	IOPubPort     int    `json:"iopub_port"`
	HeartbeatPort int    `json:"hb_port"`
	Scheme        string `json:"signature_scheme"`
	Key           string `json:"key"`
}

func (c connection) endpoint(port int) string {
	if c.Transport == "ipc" {
		return fmt.Sprintf("ipc://%s-%d", c.IP, port)
	}
	return c.Transport + "://" + net.JoinHostPort(c.IP, strconv.Itoa(port))
}

// write sends a message. It drops one whose receiver has gone, as ZeroMQ itself does.
func (c connection) write(socket zmq4.Socket, m message) {
	_ = socket.SendMulti(zmq4.NewMsgFrom(m.frames(c.Key)...))
}

// receive calls handle for each message of a socket, until the socket is closed. It skips any that is not valid.
func (c connection) receive(socket zmq4.Socket, handle func(message)) {
	for {
		received, err := socket.Recv()
		if err != nil {
			return
		}
		m, err := parseMessage(c.Key, received.Frames)
		if err != nil {
			fmt.Fprintln(os.Stderr, "cfrlab kernel:", err)
			continue
		}
		handle(m)
	}
}

// jupyter is the sockets that Jupyter connects to.
type jupyter struct {
	connection
	shell     zmq4.Socket // requests and their replies
	control   zmq4.Socket // the same, for those that must not wait
	stdin     zmq4.Socket // a cell's requests for input
	iopub     zmq4.Socket // outputs and the kernel's state, for every page
	heartbeat zmq4.Socket
	// session is in the header of every message of this kernel. JupyterLab takes a change in it for a restart, and
	// drops outputs. GoNB puts the session of whoever asked there, which changes as soon as a second page connects.
	session string
}

func listen(connectionFile string) (*jupyter, error) {
	text, err := os.ReadFile(connectionFile)
	if err != nil {
		return nil, err
	}
	lifetime := context.Background() // the sockets stay open for the last replies, until close
	j := &jupyter{
		shell:     zmq4.NewRouter(lifetime),
		control:   zmq4.NewRouter(lifetime),
		stdin:     zmq4.NewRouter(lifetime),
		iopub:     zmq4.NewPub(lifetime),
		heartbeat: zmq4.NewRep(lifetime),
		session:   rand.Text(),
	}
	if err := json.Unmarshal(text, &j.connection); err != nil {
		return nil, fmt.Errorf("%s is not a connection file: %w", connectionFile, err)
	}
	if j.Key != "" && j.Scheme != signatureScheme {
		return nil, fmt.Errorf("the signature scheme is %q, and the kernel has only %s", j.Scheme, signatureScheme)
	}
	for socket, port := range j.ports() {
		if err := socket.Listen(j.endpoint(port)); err != nil {
			j.close()
			return nil, err
		}
	}
	go j.echoHeartbeats()
	return j, nil
}

func (j *jupyter) ports() map[zmq4.Socket]int {
	return map[zmq4.Socket]int{
		j.shell:     j.ShellPort,
		j.control:   j.ControlPort,
		j.stdin:     j.StdinPort,
		j.iopub:     j.IOPubPort,
		j.heartbeat: j.HeartbeatPort,
	}
}

func (j *jupyter) close() {
	for socket := range j.ports() {
		_ = socket.Close()
	}
}

func (j *jupyter) echoHeartbeats() {
	for {
		ping, err := j.heartbeat.Recv()
		if err != nil {
			return
		}
		_ = j.heartbeat.Send(ping) // Jupyter sends another
	}
}

func (j *jupyter) send(socket zmq4.Socket, m message) {
	m.header.Session = j.session
	j.write(socket, m)
}

// reply answers a request on the socket that it came from.
func (j *jupyter) reply(socket zmq4.Socket, request message, content any) {
	replyType := strings.TrimSuffix(request.header.Type, "_request") + "_reply"
	j.send(socket, request.child(replyType, content))
}

// publish sends a message to every page.
func (j *jupyter) publish(m message) {
	m.route = [][]byte{[]byte(m.header.Type)} // on this socket, the route is a topic
	j.send(j.iopub, m)
}

func (j *jupyter) publishStatus(request message, state string) {
	j.publish(request.child("status", fields{"execution_state": state}))
}
