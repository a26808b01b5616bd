# Written by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterchartreleases.pennant.dev
  labels:
    app.kubernetes.io/part-of: pennant
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: pennant.dev
  scope: Cluster
  names:
    kind: ClusterChartRelease
    plural: clusterchartreleases
    singular: clusterchartrelease
    categories:
    - pennant
  versions:
  - name: v1beta1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Chart
      type: string
      jsonPath: .spec.chart.name
    - name: Version
      type: string
      jsonPath: .spec.chart.version
    - name: Namespace
      type: string
      jsonPath: .spec.namespace
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: A Helm chart, which takes effect on members and not on the hub. It may write anywhere on them.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A chart and its values, in which the cluster variables are expanded.
            properties:
              chart:
                description: The chart.
                properties:
                  repository:
                    maxLength: 1024
                    pattern: ^(https?|oci)://[-A-Za-z0-9.:\[\]]+(/[-A-Za-z0-9_~+@][-A-Za-z0-9_.~+@]*)*/?$
                    type: string
                    description: An `https://` repository, or an `oci://` registry path without the chart's name.
                  name:
                    maxLength: 253
                    pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                    type: string
                    description: The chart's name.
                  version:
                    maxLength: 253
                    type: string
                    description: 'A version, or a range. Absent: the newest. It is fetched once, and stays until
                      `chart` is edited.'
                  digest:
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                    description: The SHA-256 that the archive must have.
                  secretRef:
                    description: A Secret with `username` and `password`, `.dockerconfigjson`, `ca.crt`, or `tls.crt`
                      and `tls.key`.
                    properties:
                      name:
                        description: Its name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      namespace:
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                        description: 'Its namespace. Absent: the release''s. A ChartRelease can name no other.'
                    required:
                    - name
                    type: object
                  archive:
                    maxLength: 1400000
                    type: string
                    description: The packaged chart itself, as base64. `pennant chart install` stores a folder or
                      a file here.
                type: object
                x-kubernetes-validations:
                - message: set repository or archive, not both
                  rule: has(self.repository) != has(self.archive)
                - message: a repository needs the chart's name
                  rule: '!has(self.repository) || has(self.name)'
              releaseName:
                maxLength: 53
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
                description: 'The name that templates see. Absent: this object''s.'
              valuesFrom:
                items:
                  description: A values file in a Secret or a ConfigMap on the hub.
                  properties:
                    name:
                      description: Its name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    namespace:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                      description: 'Its namespace. Absent: the release''s. A ChartRelease can name no other.'
                    kind:
                      description: Its kind.
                      enum:
                      - Secret
                      - ConfigMap
                      type: string
                    key:
                      default: values.yaml
                      description: The key that holds the file.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  - kind
                  type: object
                maxItems: 20
                type: array
                description: Values files. A later one overrides an earlier one.
              values:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: Values, which override `valuesFrom`.
              clusterValues:
                items:
                  description: Values for some clusters.
                  properties:
                    labelSelector:
                      description: 'The clusters. Absent: all.'
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                          description: Labels that must have these values.
                        matchExpressions:
                          items:
                            description: A test of one label.
                            properties:
                              key:
                                description: The label's key.
                                type: string
                              operator:
                                description: How the label relates to `values`.
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                                description: The values for In and NotIn.
                            required:
                            - key
                            - operator
                            type: object
                            x-kubernetes-validations:
                            - message: In and NotIn need values; Exists and DoesNotExist take none
                              rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values)
                                > 0)
                          maxItems: 50
                          type: array
                          description: Further tests.
                      type: object
                    values:
                      description: The values.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - values
                  type: object
                maxItems: 100
                type: array
                description: Each entry that matches a cluster overrides all before it.
              skipCRDs:
                default: false
                description: Leave out the chart's `crds/` folder.
                type: boolean
              skipSchemaValidation:
                type: boolean
                description: Do not check the values against `values.schema.json`. Needed if that refers to a file
                  or a URL.
              renewCertificates:
                maxLength: 63
                type: string
                description: Any new text, such as a date, renews the certificates that the chart generates.
              namespace:
                description: The release's namespace on members. It is created where it is missing.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
            required:
            - chart
            - namespace
            type: object
        required:
        - spec
        type: object
