package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// RealNodeName is the name of the node of Options.RealNode.
	RealNodeName = "node1"
	// RealNodeIP is where pods reach the node, and so the programs of the sandbox. There is no DNS.
	RealNodeIP = "10.244.0.1"

	serviceRange      = "10.96.0.0/16"
	kubernetesService = "10.96.0.1"
	containerdSocket  = "/run/containerd/containerd.sock"
)

// createNodeNetwork makes the bridge that pods join. It comes first, as the API server advertises its address.
func createNodeNetwork() error {
	if !isolated() {
		return errors.New("Options.RealNode changes the network, so it works only inside Isolate")
	}
	for _, command := range []string{
		"link add cni0 type bridge",
		"address add " + RealNodeIP + "/24 dev cni0",
		"link set cni0 up",
		"route add " + serviceRange + " dev cni0",
	} {
		if err := runCommand("ip", strings.Fields(command)...); err != nil {
			return err
		}
	}
	return os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0o600)
}

// launchRealNode returns before the node is Ready, so that the rest of the sandbox starts meanwhile.
func (s *Sandbox) launchRealNode() error {
	if err := s.writeNodeConfig(); err != nil {
		return err
	}
	if err := s.startContainerd(); err != nil {
		return err
	}
	if err := s.startRegistry(); err != nil {
		return err
	}
	user, err := s.NewUser("system:node:"+RealNodeName, masters)
	if err != nil {
		return err
	}
	identity := []string{"--kubeconfig=" + user.Kubeconfig, "--hostname-override=" + RealNodeName}
	// The zeros keep kube-proxy from setting what belongs to the machine.
	proxy, err := s.newProgram("kube-proxy", append(identity, "--proxy-mode=nftables", "--oom-score-adj=0",
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0")...)
	if err != nil {
		return err
	}
	if s.RealKubelet, err = s.newProgram("kubelet", append(identity, "--config="+s.path("kubelet.yaml"), "--node-ip="+RealNodeIP)...); err != nil {
		return err
	}
	s.RealKubelet.Ready = s.realNodeTakesPods
	return errors.Join(proxy.Launch(), s.RealKubelet.Launch())
}

func (s *Sandbox) writeNodeConfig() error {
	if err := os.MkdirAll(s.path("cni", "bin"), 0o700); err != nil {
		return err
	}
	for _, plugin := range []string{"bridge", "host-local", "loopback"} {
		program, err := Program("cni-" + plugin)
		if err != nil {
			return err
		}
		if err := os.Symlink(program, s.path("cni", "bin", plugin)); err != nil {
			return err
		}
	}
	variables := strings.NewReplacer("${DIR}", s.Dir, "${REGISTRY}", Registry)
	var err error
	for _, file := range []string{"containerd.toml", "kubelet.yaml", "cni/bridge.conflist"} {
		err = errors.Join(err, os.WriteFile(s.path(file), []byte(variables.Replace(embedded("node/"+filepath.Base(file)))), 0o600))
	}
	return err
}

func (s *Sandbox) startContainerd() error {
	containerd, err := s.newProgram("containerd", "--config="+s.path("containerd.toml"))
	if err != nil {
		return err
	}
	path := os.Getenv("PATH")
	for _, name := range []string{"runc", "containerd-shim-runc-v2"} {
		program, err := Program(name)
		if err != nil {
			return err
		}
		path = filepath.Dir(program) + ":" + path
	}
	containerd.Env = append(containerd.Env, "PATH="+path)
	containerd.Ready = func() error {
		_, err := os.Stat(containerdSocket)
		return err
	}
	return containerd.Start()
}

// A node is registered with the not-ready taint, and loses it once it is Ready.
func (s *Sandbox) realNodeTakesPods() error {
	node := &corev1.Node{}
	if err := s.Client.Get(s.ctx, client.ObjectKey{Name: RealNodeName}, node); err != nil || len(node.Spec.Taints) == 0 {
		return err
	}
	return fmt.Errorf("the node has the taint %s", node.Spec.Taints[0].Key)
}
