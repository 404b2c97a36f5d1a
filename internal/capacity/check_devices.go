package capacity

import (
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// The DeviceClass of every device that a pod claims must exist. Whether a device is free is not checked.
// This models the PreFilter step of the scheduler's DynamicResources plugin.
var deviceCheck = check{run: checkDevices}

func checkDevices(e *evaluation) []violation {
	var found []violation
	for _, set := range e.next.running() {
		for _, request := range set.Devices {
			if !e.view.Known(cluster.DeviceClassKind) {
				return []violation{unknown(cluster.DeviceClassKind, "its device classes")}
			}
			if e.view.DeviceClass(request.Class) != nil {
				continue
			}
			problem := finding.Finding{
				Code: reason.UnknownDeviceClass, Key: "device-class/" + request.Class, Excess: 1, Absent: true, Got: request.Class,
				Source: request.Source, Path: request.Path, Subject: subjectOf(request.Source),
				Predicate: "names DeviceClass " + request.Class + ", which does not exist, so " + set.subject() + " gets no node",
				Ask:       "to install the driver that provides it",
			}
			if names := deviceClassNames(e.view); len(names) > 0 {
				problem.Details = []string{"The cluster has " + text.List(names, mostListed)}
			} else {
				problem.RestsOn(finding.Assumed("the device classes", "Headroom sees no DeviceClass at all, and a snapshot may leave them out"))
			}
			found = append(found, violation{Finding: problem})
		}
	}
	return mergeByKey(found)
}

func deviceClassNames(view *cluster.View) []string {
	var names []string
	for class := range view.DeviceClasses() {
		names = append(names, class.Name)
	}
	return names
}
