package validate_test

import "testing"

func TestNodePorts(t *testing.T) {
	const exposed = "type: NodePort, ports: [{port: 80, nodePort: 30080}]"
	const taken, choose = "NodePortTaken: Service web would be refused: spec.ports[0].nodePort (30080) is taken", " | Choose another port, or leave it out to be given a free one."
	web := service("web", exposed)
	run(t, []scenario{
		{name: "another tenant is not named", live: docs{namespace("b", ""), service("gateway, namespace: b", exposed)}, order: docs{web}, want: "never " + taken + "." + choose},
		{name: "a neighbour is", live: docs{namespace("a", ""), service("old", exposed)}, order: docs{web}, want: "never " + taken + " by Service old." + choose},
		{name: "its own", live: docs{namespace("a", ""), web}, order: docs{web}},
		{name: "twice in the order", order: docs{service("old", exposed), web}, want: "never " + taken + " by Service old." + choose},
		{name: "handed over", live: docs{namespace("a", ""), service("old", exposed)}, order: docs{service("old", "ports: [{port: 80}]"), web},
			want: "not now " + taken + " by Service old. | Apply it after the change that frees the port."},
		{name: "unusual", order: docs{service("web", "type: NodePort, ports: [{port: 80, nodePort: 80}]")}, want: `
unproved NodePortTaken: Service web would be refused: spec.ports[0].nodePort (80) is outside the range of 30000 to 32767, unless the API server sets another.` + choose},
	})
}
