# A web server that works. Each fault changes the pod or the container, or adds objects.
selector: web
pod:
  terminationGracePeriodSeconds: 1
container:
  name: app
  image: 127.0.0.1:5000/busybox:1
  command: [httpd, -f, -p, "8080"]
  # Without a probe, a container that crashes is ready for a moment, and Helm may see that.
  readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}
objects: []
