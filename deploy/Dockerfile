# From the repository's root:
#   docker build -f deploy/Dockerfile -t pathcoder:0.6.0 .
#   docker build -f deploy/Dockerfile -t pathcoder:0.6.0-gpu --target gpu .

FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/constraints.txt
COPY . /source
RUN python -m venv /opt/pathcoder && /opt/pathcoder/bin/pip install "/source[ocr]"

# The fp16 bundle needs torch, which stays behind in this stage.
FROM build AS build-gpu
RUN python -m venv /opt/export && /opt/export/bin/pip install "/source[train]" \
    && /opt/export/bin/pathcoder export /source/services/pathcoder/models --precision fp16 --output /opt/pathcoder/models \
    && /opt/pathcoder/bin/pip uninstall --yes onnxruntime \
    && /opt/pathcoder/bin/pip install "onnxruntime-gpu[cuda,cudnn]"

FROM python:3.11-slim AS runtime
ENV PATH=/opt/pathcoder/bin:$PATH \
    PYTHONDONTWRITEBYTECODE=1 \
    PATHCODER_HOST=0.0.0.0 \
    PATHCODER_PORT=50051 \
    PATHCODER_HTTP_PORT=8443 \
    PATHCODER_HEALTH_PORT=50050 \
    PATHCODER_METRICS_PORT=9400
# For scanned reports.
RUN apt-get update && apt-get install --yes --no-install-recommends tesseract-ocr tesseract-ocr-eng \
    && rm -rf /var/lib/apt/lists/*
# For the listener's database. A new volume takes this owner.
RUN install -d -o 65532 -g 65532 -m 700 /var/lib/pathcoder
USER 65532:65532
EXPOSE 50051 8443 2575 50050 9400
ENTRYPOINT ["pathcoder"]
CMD ["serve"]

FROM runtime AS gpu
COPY --from=build-gpu /opt/pathcoder /opt/pathcoder
ENV PATHCODER_DEVICE=cuda PATHCODER_MODELS=/opt/pathcoder/models NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM runtime AS cpu
COPY --from=build /opt/pathcoder /opt/pathcoder
