# Set `image` to where you pushed the one that Containerfile builds.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: jgctop
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: jgctop}
  template:
    metadata:
      labels: {app: jgctop}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9477"}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      containers:
        - name: jgctop
          image: jgctop:0.1.0
          # For IPv6 pods, write "[$(POD_IP)]:9477".
          args: [serve, --listen, "$(POD_IP):9477", --dir, /var/lib/jgctop, --min-age, 5s]
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          ports:
            - {name: metrics, containerPort: 9477}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            # With room for four children that look at heaps, in 64M of working memory each.
            limits: {memory: 512Mi}
          securityContext:
            readOnlyRootFilesystem: true
            # The runtimes' own AppArmor profiles forbid reading other containers' processes.
            appArmorProfile: {type: Unconfined}
            capabilities:
              drop: [ALL]
              # Leave out SYS_ADMIN from Linux 6.10.
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE, SYS_ADMIN]
          volumeMounts:
            - {name: dumps, mountPath: /var/lib/jgctop}
            - {name: cgroups, mountPath: /host/cgroup, readOnly: true}
            - {name: pods, mountPath: /var/log/pods, readOnly: true}
            - {name: containers, mountPath: /var/log/containers, readOnly: true}
      volumes:
        - name: dumps
          hostPath: {path: /var/lib/jgctop, type: DirectoryOrCreate}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup}
        - name: pods
          hostPath: {path: /var/log/pods}
        - name: containers
          hostPath: {path: /var/log/containers}
