package capacity_test

import (
	"testing"
)

func TestResizes(t *testing.T) {
	sized := func(size string) docs { return docs{claim("data", claimSpec("local", size))} }
	stored := func(name, class string, status ...string) docs {
		return docs{bigNode, class, claim(name, claimSpec("local", "4Gi"), status...)}
	}
	check(t, []scenario{
		{name: "grows", cluster: stored("data", class("local", expands)), old: sized("4Gi"), new: sized("8Gi")},
		{name: "cannot grow", cluster: stored("data", class("local")), old: sized("4Gi"), new: sized("8Gi"), want: `
never ClaimCannotGrow: The order would grow claim data from 4Gi to 8Gi, and StorageClass local cannot expand volumes
  ask an administrator to set allowVolumeExpansion in the class, if its driver supports it`},
		{name: "below the real claim", cluster: stored("data", class("local", expands)), old: sized("1Gi"), new: sized("500Mi"), want: `
never ClaimShrinks: The order would shrink claim data from 4Gi to 500Mi, and a volume cannot shrink
  copy the data to a new, smaller volume`},
		{name: "recovers from a failed expansion", cluster: stored("data", class("local", expands), "capacity: {storage: 1Gi}"), old: sized("4Gi"), new: sized("2Gi")},
		{name: "growth is charged", cluster: append(stored("data", class("local", expands)), quota("requests.storage: 6Gi", "requests.storage: 4Gi")),
			old: sized("4Gi"), new: sized("8Gi"), want: `
never OverQuota: PersistentVolumeClaim data needs 8Gi and exceeds tenant quota (6Gi of storage available)
  ask an administrator to raise requests.storage in quota budget by 2Gi`},
		{name: "another class", cluster: append(stored("data", class("local")), class("fast")), old: sized("4Gi"), new: docs{claim("data", claimSpec("fast", "4Gi"))}, want: `
never ClaimCannotChange: The order would move claim data from StorageClass local to StorageClass fast, and a claim cannot change its class
  copy the data to a new claim`},
		{name: "template shrinks", cluster: stored("data-db-0", class("local")), old: docs{database(1, "1Gi", "local", "4Gi")}, new: docs{database(1, "1Gi", "local", "2Gi")}, want: `
never ClaimShrinks: StatefulSet db would shrink claim data-db-0 from 4Gi to 2Gi, and a volume cannot shrink
  copy the data to a new, smaller volume`},
		{name: "template grows", cluster: stored("data-db-0", class("local", expands)), old: docs{database(1, "1Gi", "local", "4Gi")}, new: docs{database(1, "1Gi", "local", "8Gi")}, want: `
unproved ClaimCannotChange: StatefulSet db would grow claim data-db-0 from 4Gi to 8Gi, and a StatefulSet's claim templates cannot change in place
  expand the claims themselves, then delete the StatefulSet with --cascade=orphan and apply it again`},
		{name: "expanded by hand", cluster: stored("data-db-0", class("local")), old: docs{database(1, "1Gi", "local", "1Gi")}, new: docs{database(2, "1Gi", "local", "1Gi")}},
	})
}
