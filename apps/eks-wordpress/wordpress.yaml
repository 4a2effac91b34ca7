# Neither claim names a class. The pods wait for a Secret "database" with the key "password", which you create.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: database, namespace: blog }
spec:
  serviceName: database
  selector:
    matchLabels: { app: database }
  template:
    metadata:
      labels: { app: database }
    spec:
      containers:
        - name: mariadb
          image: docker.io/library/mariadb:11.4
          env:
            - { name: MARIADB_DATABASE, value: wordpress }
            - { name: MARIADB_USER, value: wordpress }
            - { name: MARIADB_RANDOM_ROOT_PASSWORD, value: 'yes' }
            - name: MARIADB_PASSWORD
              valueFrom:
                secretKeyRef: { name: database, key: password }
          ports:
            - { name: mysql, containerPort: 3306, protocol: TCP }
          volumeMounts:
            - { name: data, mountPath: /var/lib/mysql, subPath: mysql }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
---
apiVersion: v1
kind: Service
metadata: { name: database, namespace: blog }
spec:
  clusterIP: None
  selector: { app: database }
  ports:
    - { name: mysql, port: 3306, protocol: TCP }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: wordpress, namespace: blog }
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: wordpress, namespace: blog }
spec:
  # An EBS volume attaches to one node at a time.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: wordpress }
  template:
    metadata:
      labels: { app: wordpress }
    spec:
      containers:
        - name: wordpress
          image: docker.io/library/wordpress:6-apache
          env:
            - { name: WORDPRESS_DB_HOST, value: database }
            - { name: WORDPRESS_DB_NAME, value: wordpress }
            - { name: WORDPRESS_DB_USER, value: wordpress }
            - name: WORDPRESS_DB_PASSWORD
              valueFrom:
                secretKeyRef: { name: database, key: password }
          ports:
            - { name: http, containerPort: 80, protocol: TCP }
          volumeMounts:
            - { name: site, mountPath: /var/www/html, subPath: html }
      volumes:
        - name: site
          persistentVolumeClaim: { claimName: wordpress }
---
apiVersion: v1
kind: Service
metadata: { name: wordpress, namespace: blog }
spec:
  selector: { app: wordpress }
  ports:
    - { name: http, port: 80, protocol: TCP }
