apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: self.metadata.name.size() < 20
          properties:
            status: {type: object}
            spec:
              type: object
              required: [class, max]
              x-kubernetes-validations:
                - {rule: self.min <= self.max, messageExpression: "'min is above ' + 'max'"}
                - rule: "!has(self.namespace) || self.namespace != 'other'"
                - rule: "self.?dead_letter.orValue('none') != 'other'"
                - rule: "!has(self.retry__dash__limit) || self.retry__dash__limit > 0"
                - rule: "has(self.zones) == has(oldSelf.zones)"
                - rule: "self.?batch == oldSelf.?batch"
                - rule: "self.?store.?disk.orValue('') != 'other'"
              properties:
                class:
                  type: string
                  enum: [fast, other]
                  x-kubernetes-validations: [{rule: self == oldSelf}]
                min: {type: integer, minimum: 0, default: 1}
                max: {type: integer, maximum: 100, exclusiveMaximum: true, default: 2}
                batch: {type: integer, multipleOf: 8}
                ratio:
                  type: number
                  x-kubernetes-validations: [{rule: self * 2.0 < 6.0}]
                namespace: {type: string, pattern: '^[a-z]\w*$', maxLength: 8}
                title:
                  type: string
                  minLength: 1
                  x-kubernetes-validations: [{rule: size(self) <= 5}]
                dead_letter: {type: string, nullable: true}
                retry-limit: {type: integer}
                port:
                  x-kubernetes-int-or-string: true
                  anyOf: [{type: integer}, {type: string}]
                timeout:
                  type: string
                  format: duration
                  x-kubernetes-validations: [{rule: self >= duration('1s')}]
                since:
                  type: string
                  format: date-time
                  x-kubernetes-validations: [{rule: "self > timestamp('2020-01-01T00:00:00Z')"}]
                address:
                  type: string
                  anyOf: [{format: ipv4}, {format: ipv6}]
                memory:
                  type: string
                  maxLength: 20
                  x-kubernetes-validations: [{rule: "isQuantity(self) && quantity(self).isLessThan(quantity('16Gi'))"}]
                epoch:
                  type: integer
                  x-kubernetes-validations:
                    - {rule: "oldSelf.hasValue() ? self >= oldSelf.value() : self == 1", optionalOldSelf: true}
                zones:
                  type: array
                  maxItems: 4
                  x-kubernetes-list-type: set
                  items: {type: string, maxLength: 20}
                  x-kubernetes-validations: [{rule: self == oldSelf}]
                consumers:
                  type: array
                  minItems: 1
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  x-kubernetes-validations: [{rule: "self.exists(each, each.weight > 1)"}]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, maxLength: 20}
                      weight:
                        type: integer
                        default: 1
                        x-kubernetes-validations: [{rule: self >= oldSelf}]
                limits:
                  type: object
                  minProperties: 1
                  additionalProperties: {type: integer, minimum: 1}
                store:
                  type: object
                  oneOf: [{required: [disk]}, {required: [bucket]}]
                  properties:
                    disk: {type: string}
                    bucket: {type: string}
                    mode: {type: string, not: {enum: [other]}}
                settings:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    level: {type: integer}
                seed:
                  type: object
                  x-kubernetes-embedded-resource: true
                  x-kubernetes-preserve-unknown-fields: true
