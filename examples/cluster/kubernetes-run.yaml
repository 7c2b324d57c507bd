# One shard for each pod of an Indexed Job. It needs Kubernetes 1.24 or later, an image with sconce on its PATH, and a
# ReadWriteMany volume that holds the model and the images.
apiVersion: batch/v1
kind: Job
metadata:
  name: sconce-run
spec:
  completionMode: Indexed
  completions: 8 # a pod is not told this number, so SHARD_COUNT below repeats it
  parallelism: 4
  backoffLimit: 16
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: sconce
          image: your-registry.example/sconce:0.1.0
          env:
            - name: SHARD_COUNT
              value: "8"
          command: [bash, -c]
          args:
            # Kubernetes sets JOB_COMPLETION_INDEX. With --resume, a pod goes on where an evicted one was.
            # Exit status 1 means that some files were bad. They have their rows, and the shard is complete.
            - |
              sconce run /data/model.pt /data/images --shard "$JOB_COMPLETION_INDEX/$SHARD_COUNT" \
                --out "/data/shards/$JOB_COMPLETION_INDEX" --resume --isolate &
              trap 'kill $!; wait $!; exit 143' TERM
              wait $!
              status=$?
              [ "$status" = 1 ] || exit "$status"
          resources:
            requests: { cpu: "8", memory: 8Gi }
            limits: { nvidia.com/gpu: 1 }
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: inspection-data }
