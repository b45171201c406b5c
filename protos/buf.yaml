version: v2
lint:
  use: [STANDARD]
  except:
    # The public name is pathcoder.v1.Gateway.
    - SERVICE_SUFFIX
    # A stream carries the same messages as its unary call.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
breaking:
  use: [FILE]
