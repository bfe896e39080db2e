FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/mockdesk UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The dependencies first, so that an edit of the code leaves their layer cached.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-cache --no-dev --extra postgres --extra load --no-install-project
COPY . .
RUN uv sync --frozen --no-cache --no-dev --extra postgres --extra load --no-editable

FROM python:3.12-slim-bookworm
# A new named volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home mockdesk \
    && install -d -o mockdesk -g mockdesk -m 700 /data /secrets
COPY --from=build /opt/mockdesk /opt/mockdesk
WORKDIR /app
COPY deploy/make-secrets.sh deploy/ready.py deploy/
COPY load/locustfile.py load/
ENV PATH=/opt/mockdesk/bin:$PATH MOCKDESK_DATA=/data MOCKDESK_HOST=0.0.0.0 MOCKDESK_LOG_FORMAT=json
USER 10001
EXPOSE 8787
HEALTHCHECK --interval=5s --timeout=10s --start-period=30s CMD ["python", "deploy/ready.py"]
ENTRYPOINT ["mockdesk"]
CMD ["serve"]
