package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// User is one identity's access to the sandbox.
type User struct {
	Name string
	// Namespace is the default one, for Apply and in the kubeconfig.
	Namespace string
	// Kubeconfig is the path of a file.
	Kubeconfig string
	Config     *rest.Config
	// Client reads live, knows Scheme, and is not rate-limited.
	Client    client.WithWatch
	Clientset kubernetes.Interface

	ctx context.Context
}

// NewUser makes a user, who has the rights that RBAC gives to the name and the groups.
func (s *Sandbox) NewUser(name string, groups ...string) (*User, error) {
	return s.certifiedUser(name, "", groups...)
}

func (s *Sandbox) certifiedUser(name, namespace string, groups ...string) (*User, error) {
	pair := s.CA.Client(name, groups...)
	return s.user(name, namespace, &clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key})
}

// ServiceAccountUser acts with a real token of an existing ServiceAccount.
func (s *Sandbox) ServiceAccountUser(namespace, name string) (*User, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](30 * 24 * 3600)}}
	request, err := s.Clientset.CoreV1().ServiceAccounts(namespace).CreateToken(s.ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	return s.user("system:serviceaccount:"+namespace+":"+name, namespace, &clientcmdapi.AuthInfo{Token: request.Status.Token})
}

func (s *Sandbox) user(name, namespace string, auth *clientcmdapi.AuthInfo) (*User, error) {
	dir, err := os.MkdirTemp(s.Dir, "user-")
	if err != nil {
		return nil, err
	}
	user := &User{Name: name, Namespace: cmp.Or(namespace, "default"), Kubeconfig: filepath.Join(dir, "kubeconfig"), ctx: s.ctx}
	kubeconfig := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"sandbox": {Server: s.server, CertificateAuthorityData: s.CA.Cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"user": auth},
		Contexts:       map[string]*clientcmdapi.Context{"sandbox": {Cluster: "sandbox", AuthInfo: "user", Namespace: user.Namespace}},
		CurrentContext: "sandbox",
	}
	if err := clientcmd.WriteToFile(kubeconfig, user.Kubeconfig); err != nil {
		return nil, err
	}
	if user.Config, err = clientcmd.NewDefaultClientConfig(kubeconfig, nil).ClientConfig(); err != nil {
		return nil, err
	}
	user.Config.QPS = -1
	user.Config.WarningHandlerWithContext = warningRecorder{}
	if user.Client, err = client.NewWithWatch(user.Config, client.Options{Scheme: Scheme}); err != nil {
		return nil, err
	}
	user.Clientset, err = kubernetes.NewForConfig(user.Config)
	return user, err
}

type warningsKey struct{}

type warningRecorder struct{}

func (warningRecorder) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warnings, ok := ctx.Value(warningsKey{}).(*[]string); ok {
		*warnings = append(*warnings, text)
	}
}

// RecordWarnings returns a context that appends the API server's warnings, for requests that a
// User's clients make with it, to warnings.
func RecordWarnings(ctx context.Context, warnings *[]string) context.Context {
	return context.WithValue(ctx, warningsKey{}, warnings)
}

// Output is what a command printed, and its exit status: -1 if it could not run.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// String is both streams.
func (o Output) String() string { return o.Stdout + o.Stderr }

// Err is nil for exit status 0.
func (o Output) Err() error {
	if o.Code == 0 {
		return nil
	}
	return errors.New(strings.TrimSpace(o.String()))
}

// Kubectl runs the real kubectl as the user, from the root of the repository.
func (u *User) Kubectl(stdin string, args ...string) Output {
	return u.runProgram("kubectl", stdin, args...)
}

// Helm runs the real helm in the same way.
func (u *User) Helm(args ...string) Output { return u.runProgram("helm", "", args...) }

func (u *User) runProgram(name, stdin string, args ...string) Output {
	program, err := Program(name)
	if err != nil {
		return Output{Stderr: err.Error(), Code: -1}
	}
	return u.Run(program, stdin, args...)
}

// Run runs any program with the user's KUBECONFIG, from the root of the repository.
func (u *User) Run(program, stdin string, args ...string) Output {
	var stdout, stderr strings.Builder
	cmd := u.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Output{Stderr: err.Error(), Code: -1}
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Command prepares what Run runs, for callers that stream. It is killed when the sandbox stops.
func (u *User) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.ctx, program, args...)
	cmd.Dir = Root()
	cmd.Env = append(os.Environ(), "KUBECONFIG="+u.Kubeconfig, "KUBECACHEDIR="+filepath.Join(filepath.Dir(u.Kubeconfig), "cache"))
	return cmd
}
